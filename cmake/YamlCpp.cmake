# Sets `yaml_cpp` to what schedule files link, or leaves it empty where yaml-cpp is missing.
# A wheel must hold it, so that takes the system's archive, or else downloads version 0.8.0.
if(NOT SKBUILD)
    find_package(yaml-cpp CONFIG QUIET)
    # Its target has a namespace from version 0.8 on.
    if(TARGET yaml-cpp::yaml-cpp)
        set(yaml_cpp yaml-cpp::yaml-cpp)
    elseif(yaml-cpp_FOUND)
        set(yaml_cpp yaml-cpp)
    endif()
    return()
endif()

find_library(MINIHALIDE_YAML_CPP_ARCHIVE libyaml-cpp.a)
find_path(MINIHALIDE_YAML_CPP_HEADERS yaml-cpp/parser.h)
if(MINIHALIDE_YAML_CPP_ARCHIVE AND MINIHALIDE_YAML_CPP_HEADERS)
    set(yaml_cpp ${MINIHALIDE_YAML_CPP_ARCHIVE})
    include_directories(SYSTEM ${MINIHALIDE_YAML_CPP_HEADERS})
    return()
endif()

message(STATUS "yaml-cpp's archive is not installed (Debian: libyaml-cpp-dev), so it is downloaded")
include(FetchContent)
# Only its sources are used: CMake 4 refuses its own CMakeLists.txt.
FetchContent_Declare(yaml_cpp_sources
    GIT_REPOSITORY https://github.com/jbeder/yaml-cpp.git
    GIT_TAG f7320141120f720aecc4c32be25586e7da9eb978
    SOURCE_SUBDIR none)
FetchContent_MakeAvailable(yaml_cpp_sources)
file(GLOB yaml_cpp_sources ${yaml_cpp_sources_SOURCE_DIR}/src/*.cpp)
add_library(yaml_cpp_archive STATIC ${yaml_cpp_sources})
target_include_directories(yaml_cpp_archive SYSTEM PUBLIC ${yaml_cpp_sources_SOURCE_DIR}/include)
target_compile_definitions(yaml_cpp_archive PUBLIC YAML_CPP_STATIC_DEFINE)
target_compile_options(yaml_cpp_archive PRIVATE -Os "SHELL:-include cstdint")
set_target_properties(yaml_cpp_archive PROPERTIES POSITION_INDEPENDENT_CODE ON)
set(yaml_cpp yaml_cpp_archive)
