# Installs minihalide-NAME.pc for each library, with what its CMake target passes on, and minihalide.pc.

# Paths are relative to the file itself, so that an installed tree can be moved.
function(minihalide_install_pc name requires flags libraries)
    file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    foreach(words IN ITEMS requires flags libraries)
        list(JOIN ${words} " " ${words})
    endforeach()
    file(CONFIGURE OUTPUT pkgconfig/${name}.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@to_headers@

Name: @name@
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Requires: @requires@
Cflags: @flags@
Libs: @libraries@
]])
    install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# A tree has one kind of library, so what an archive needs is not private, and no user has to say --static.
function(minihalide_describe_to_pkg_config library)
    get_target_property(type ${library} TYPE)
    get_target_property(name ${library} EXPORT_NAME)
    get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
    get_target_property(folders ${library} INTERFACE_INCLUDE_DIRECTORIES)

    string(REGEX MATCHALL "minihalide::[a-z0-9_]+" requires "${links}")
    list(TRANSFORM requires REPLACE "::" "-")
    string(REGEX MATCHALL "INSTALL_INTERFACE:[^>]+" flags "${folders}")
    list(TRANSFORM flags REPLACE "^INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}" "-I\${includedir}")
    set(libraries "")
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
        set(libraries "-L\${libdir}" -lminihalide_${name})
    endif()
    if(links MATCHES "yaml-cpp")
        list(APPEND requires yaml-cpp)
    endif()
    if(links MATCHES "asmjit")
        # asmjit has no file for pkg-config. One that we downloaded is installed beside us.
        if(asmjit_is_imported)
            get_target_property(asmjit asmjit::asmjit LOCATION)
            cmake_path(GET asmjit PARENT_PATH asmjit_folder)
            list(APPEND libraries -L${asmjit_folder})
        endif()
        list(APPEND libraries -lasmjit -pthread)
        if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
            list(APPEND libraries -ldl -lrt -Wl,--exclude-libs,libasmjit.a)
        endif()
    endif()
    minihalide_install_pc(minihalide-${name} "${requires}" "${flags}" "${libraries}")
endfunction()

get_property(installed_libraries GLOBAL PROPERTY MINIHALIDE_LIBRARIES)
foreach(library IN LISTS installed_libraries)
    minihalide_describe_to_pkg_config(${library})
endforeach()
minihalide_install_pc(minihalide minihalide-opencv "" "")
