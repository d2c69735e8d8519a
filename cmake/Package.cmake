# What `cmake --install` adds to the libraries, so that find_package(minihalide) and pkg-config work.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/minihalide)
get_target_property(core_type minihalide_core TYPE)
get_target_property(asmjit_is_imported asmjit::asmjit IMPORTED)
if(TARGET minihalide_schedule_file)
    set(yaml_cpp_is_used ON)
endif()
configure_file(cmake/minihalide-config.cmake.in package/minihalide-config.cmake @ONLY)
write_basic_package_version_file(package/minihalide-config-version.cmake COMPATIBILITY SameMinorVersion)

install(DIRECTORY include/minihalide TYPE INCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})
install(EXPORT minihalide NAMESPACE minihalide:: FILE minihalide-targets.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)

include(cmake/PkgConfig.cmake)
if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Debian.cmake)
endif()
