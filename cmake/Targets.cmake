# How this project's libraries and programs are built.
include(CheckLinkerFlag)

# The presets' build type "Dev" favours the time from an edit to a test result.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_BUILD_TYPE STREQUAL "Dev")
    check_linker_flag(CXX -fuse-ld=mold MINIHALIDE_HAS_MOLD)
    if(MINIHALIDE_HAS_MOLD)
        add_link_options(-fuse-ld=mold)
    endif()
endif()

# The flags of everything compiled here. Contracting to FMA would make float results depend on the C++ compiler.
function(minihalide_set_options target)
    target_compile_features(${target} PUBLIC cxx_std_17)
    target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
endfunction()

# Adds minihalide::NAME, installed with the package. It sees the public headers, and is header-only with no sources.
function(minihalide_add_library name)
    set(target minihalide_${name})
    if(ARGN)
        add_library(${target} ${ARGN})
        minihalide_set_options(${target})
        target_include_directories(${target} PRIVATE ${minihalide_SOURCE_DIR}/include)
        target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
        set_target_properties(${target} PROPERTIES
            POSITION_INDEPENDENT_CODE ON
            DEFINE_SYMBOL ""
            CXX_VISIBILITY_PRESET hidden
            VISIBILITY_INLINES_HIDDEN ON
            VERSION ${minihalide_VERSION}
            SOVERSION ${minihalide_VERSION_MAJOR}.${minihalide_VERSION_MINOR})
        if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
            # nodelete: the pool's workers outlive a dlclose.
            target_link_options(${target} PRIVATE
                LINKER:-z,nodelete LINKER:--gc-sections LINKER:-Bsymbolic-functions LINKER:--version-script=${minihalide_SOURCE_DIR}/cmake/exports.map)
            set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
            # Optimising at link time makes a shared library a seventh smaller. An archive would be tied to one compiler.
            if(BUILD_SHARED_LIBS AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
                set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
                target_compile_options(${target} PRIVATE -fno-semantic-interposition)
                target_link_options(${target} PRIVATE $<$<CONFIG:Release>:-flto-partition=one>)
            endif()
        endif()
    else()
        add_library(${target} INTERFACE)
    endif()
    add_library(minihalide::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${minihalide_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    install(TARGETS ${target} EXPORT minihalide)
    set_property(GLOBAL APPEND PROPERTY MINIHALIDE_LIBRARIES minihalide::${name})
endfunction()

# Adds a program for each source in this folder, named after it, that uses the public interface and OpenCV.
function(minihalide_add_programs prefix)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_executable(${prefix}${name} ${source})
        minihalide_set_options(${prefix}${name})
        target_include_directories(${prefix}${name} PRIVATE ${minihalide_SOURCE_DIR})
        target_compile_definitions(${prefix}${name} PRIVATE MH_PHOTO="${minihalide_SOURCE_DIR}/examples/photo.png")
        target_link_libraries(${prefix}${name} PRIVATE minihalide::opencv ${OpenCV_LIBS})
    endforeach()
endfunction()
