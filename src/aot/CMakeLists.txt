# Compiling ahead of time, to C. It is a library of its own because few programs call it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB texts CONFIGURE_DEPENDS runtime/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${texts})
set(definitions "#include \"aot/runtime_text.hpp\"\n")
foreach(path IN LISTS texts)
    cmake_path(GET path STEM name)
    file(READ ${path} text)
    string(APPEND definitions "const char* const mh::aot::runtime_text::${name} = R\"text(${text})text\";\n")
endforeach()
file(CONFIGURE OUTPUT runtime_text.cpp CONTENT "@definitions@" @ONLY)

minihalide_add_library(aot ${sources} ${CMAKE_CURRENT_BINARY_DIR}/runtime_text.cpp)
target_include_directories(minihalide_aot PRIVATE ..)
target_compile_options(minihalide_aot PRIVATE $<$<CONFIG:Release>:-Os>)
target_link_libraries(minihalide_aot PUBLIC minihalide::core)

if(BUILD_SHARED_LIBS)
    # The shared core hides the compiler, so this library holds a hidden copy of it. The compiler keeps no state: that
    # is all in api/, which stays the core's.
    add_library(minihalide_compiler STATIC "$<FILTER:$<TARGET_OBJECTS:minihalide_core>,EXCLUDE,/src/api/>")
    get_target_property(is_optimised_at_link minihalide_core INTERPROCEDURAL_OPTIMIZATION_RELEASE)
    set_target_properties(minihalide_compiler PROPERTIES
        LINKER_LANGUAGE CXX INTERPROCEDURAL_OPTIMIZATION_RELEASE ${is_optimised_at_link})
    target_link_libraries(minihalide_aot PRIVATE minihalide_compiler asmjit::asmjit)
    if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
        target_link_options(minihalide_aot PRIVATE LINKER:--exclude-libs,libminihalide_compiler.a)
    endif()
endif()
