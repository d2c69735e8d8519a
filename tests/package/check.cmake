cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/code_block.cmake)

function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Unoptimised, and as on a machine with neither OpenCV nor GoogleTest.
function(build from into)
    run(${CMAKE_COMMAND} -S ${from} -B ${into} -G ${generator} --no-warn-unused-cli
        -D CMAKE_BUILD_TYPE=None -D CMAKE_CXX_COMPILER=${compiler} -D CMAKE_CXX_COMPILER_LAUNCHER=${launcher}
        -D CMAKE_DISABLE_FIND_PACKAGE_OpenCV=ON -D CMAKE_DISABLE_FIND_PACKAGE_GTest=ON ${ARGN})
    cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
    run(${CMAKE_COMMAND} --build ${into} -j ${cores})
endfunction()

if(way STREQUAL "fetched")
    set(options -D FETCHCONTENT_SOURCE_DIR_MINIHALIDE=${source})
else()
    if(way STREQUAL "installed_shared")
        set(options -D BUILD_SHARED_LIBS=ON -D BUILD_TESTING=OFF)
    endif()
    build(${source} ${work}/library -D CMAKE_INSTALL_LIBDIR=lib ${options})
    # The move shows that no installed file names the place where it was installed.
    file(REMOVE_RECURSE ${work}/staging ${work}/prefix)
    run(${CMAKE_COMMAND} --install ${work}/library --prefix ${work}/staging)
    file(RENAME ${work}/staging ${work}/prefix)
    set(options -D CMAKE_PREFIX_PATH=${work}/prefix)
endif()

if(way STREQUAL "installed_shared")
    list(APPEND options -D CMAKE_DISABLE_FIND_PACKAGE_asmjit=ON)
    file(GLOB folders RELATIVE ${source}/src ${source}/src/*)
    # The one folder whose namespace is public too.
    list(REMOVE_ITEM folders simd)
    list(JOIN folders | internal_namespaces)
    execute_process(COMMAND ${nm} -D --defined-only ${work}/prefix/lib/libminihalide_core.so
        OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
    if(symbols MATCHES " _Z[A-Z]*(2mh[0-9]+(${internal_namespaces})[0-9]|6asmjit|St)[^\n]*")
        message(FATAL_ERROR "The shared core exports${CMAKE_MATCH_0}")
    endif()
endif()

build(${CMAKE_CURRENT_LIST_DIR}/consumer ${work}/consumer ${options})
run(${work}/consumer/app)

if(NOT way STREQUAL "fetched")
    # The prefix alone must not lead to our HalideConfig.cmake; Halide_DIR alone must.
    find_package(Halide CONFIG QUIET PATHS ${work}/prefix NO_DEFAULT_PATH)
    if(Halide_CONSIDERED_CONFIGS)
        message(FATAL_ERROR "${Halide_CONSIDERED_CONFIGS} would shadow a real Halide")
    endif()
    build(${CMAKE_CURRENT_LIST_DIR}/halide_consumer ${work}/halide_consumer
        -D Halide_DIR=${work}/prefix/lib/cmake/minihalide/halide)
    run(${work}/halide_consumer/app ${work}/ramp.pgm)

    include(${CMAKE_CURRENT_LIST_DIR}/pkg_config.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
endif()
