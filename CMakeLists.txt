cmake_minimum_required(VERSION 3.22)
project(minihalide VERSION 0.1.0 DESCRIPTION "A light Halide for OpenCV, with no LLVM" LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests, where GoogleTest is found" ON)
    option(BUILD_SHARED_LIBS "Build shared libraries" OFF)
    option(MINIHALIDE_BUILD_PROGRAMS "Build the examples and benchmarks, which need OpenCV" OFF)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
    endif()
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Asmjit.cmake)
find_package(Threads REQUIRED)

# The time goes into generated code, so size counts for more here. Only what every call passes through, and the inner
# loops of compiling, are optimised for speed. They come last, so that the linker keeps the small copy of a template.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/aot/[^/]*$")
set(cold_sources ${core_sources})
foreach(hot IN ITEMS
        "api/(buffer_traits|dynamic_kernel|kernel_binding|recent_calls|slots)"
        "driver/(buffer_view|checked_call|program|variant_[a-z]+)"
        "runtime/(scratch|thread_[a-z]+)" "graph/traverse" "interp/tape" "(ir|vir)/builder" "ir/index")
    list(FILTER cold_sources EXCLUDE REGEX "/src/${hot}\\.")
endforeach()
set(hot_sources ${core_sources})
list(REMOVE_ITEM hot_sources ${cold_sources})
minihalide_add_library(core ${cold_sources} ${hot_sources})
target_include_directories(minihalide_core PRIVATE src)
target_compile_options(minihalide_core PRIVATE $<$<CONFIG:Release>:-O2>)
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
if(BUILD_SHARED_LIBS)
    # Type information is needed only for the errors, the classes that users derive from, and std::get_deleter.
    set(sources_without_types ${core_sources})
    list(FILTER sources_without_types EXCLUDE REGEX "/src/(support/error|driver/program|api/(constraints|dynamic_kernel|schedule_view))\\.")
    set_property(SOURCE ${sources_without_types} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-fno-rtti>)
    minihalide_leave_out_of_asmjit(minihalide_core)
endif()
target_link_libraries(minihalide_core PRIVATE asmjit::asmjit Threads::Threads ${CMAKE_DL_LIBS})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Debian's asmjit is not position-independent: it links into a shared library only while its symbols stay hidden.
    target_link_options(minihalide_core PUBLIC LINKER:--exclude-libs,libasmjit.a)
endif()

add_subdirectory(src/aot)
file(GLOB module_lists CONFIGURE_DEPENDS modules/*/CMakeLists.txt)
foreach(module_list IN LISTS module_lists)
    cmake_path(GET module_list PARENT_PATH module)
    add_subdirectory(${module})
endforeach()
# A wheel holds the Python package alone.
if(NOT SKBUILD)
    include(cmake/Package.cmake)
endif()

if(MINIHALIDE_BUILD_PROGRAMS)
    find_package(OpenCV REQUIRED COMPONENTS core imgproc imgcodecs)
    add_subdirectory(examples)
    add_subdirectory(bench)
elseif(MINIHALIDE_HALIDE_PIPELINES)
    add_subdirectory(bench/neon)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
