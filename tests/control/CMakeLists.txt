file(GLOB sources CONFIGURE_DEPENDS *.cpp)
minihalide_add_test(control ${sources})
set_target_properties(control_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)

foreach(type Expr Pixel)
    add_test(NAME control.PlainIfRefuses${type} COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only
        -DSYMBOLIC=${type} -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/refused/plain_if.cpp)
    set_tests_properties(control.PlainIfRefuses${type} PROPERTIES PASS_REGULAR_EXPRESSION "needs MH_IF")
endforeach()
