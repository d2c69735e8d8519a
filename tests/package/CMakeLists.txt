# Each test builds and runs consumer/, a project that knows nothing of this build. The first two also use
# their library through pkg-config and as a Debian package.
foreach(way installed_static installed_shared fetched)
    add_test(NAME package.${way} COMMAND ${CMAKE_COMMAND}
        -D way=${way}
        -D source=${PROJECT_SOURCE_DIR}
        -D work=${CMAKE_CURRENT_BINARY_DIR}/${way}
        -D generator=${CMAKE_GENERATOR}
        -D compiler=${CMAKE_CXX_COMPILER}
        -D launcher=${CMAKE_CXX_COMPILER_LAUNCHER}
        -D opencv=${OpenCV_DIR}
        -D version=${PROJECT_VERSION}
        -D nm=${CMAKE_NM}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
    # One at a time, so that ccache compiles the library once for all of them.
    set_tests_properties(package.${way} PROPERTIES RESOURCE_LOCK package TIMEOUT 3000)
endforeach()
