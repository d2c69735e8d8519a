file(GLOB sources CONFIGURE_DEPENDS *.cpp)
minihalide_add_test(dnn ${sources})
target_include_directories(dnn_test PRIVATE $<TARGET_PROPERTY:minihalide_dnn,INCLUDE_DIRECTORIES>)
if(BUILD_SHARED_LIBS)
    # The shared module hides its internals.
    target_link_libraries(dnn_test PRIVATE $<TARGET_OBJECTS:minihalide_dnn>)
endif()
