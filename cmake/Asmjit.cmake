# Gives asmjit::asmjit: the system's, or else the upstream commit that Debian 12 packages.
if(NOT TARGET asmjit::asmjit)
    find_package(asmjit CONFIG QUIET)
endif()
if(NOT TARGET asmjit::asmjit)
    message(STATUS "asmjit is not installed (Debian: libasmjit-dev), so it is downloaded")
    include(FetchContent)
    set(ASMJIT_STATIC ON)
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    FetchContent_Declare(asmjit
        GIT_REPOSITORY https://github.com/asmjit/asmjit.git
        GIT_TAG 5b5b0b38775938df4d3779604ff1db60b9a9dcbf)
    FetchContent_MakeAvailable(asmjit)
    set_target_properties(asmjit PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

# The system's archive links as whole members, and refers to some that no x86 assembler calls: those for Arm, and for
# asmjit's own calling conventions. This gives their functions an address, so that they stay out of a shared library.
function(minihalide_leave_out_of_asmjit target)
    get_target_property(is_imported asmjit::asmjit IMPORTED)
    get_target_property(type asmjit::asmjit TYPE)
    if(NOT is_imported OR NOT type STREQUAL "STATIC_LIBRARY" OR NOT CMAKE_SYSTEM MATCHES "^Linux"
            OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
        return()
    endif()
    get_target_property(archive asmjit::asmjit LOCATION)
    execute_process(COMMAND ${CMAKE_NM} -gA --defined-only ${archive} OUTPUT_VARIABLE listing ERROR_QUIET)
    set(members "a64formatter|a64instapi|armformatter|emithelper|funcargscontext")
    string(REGEX MATCHALL ":(${members})\\.cpp\\.o:[0-9a-f]+ T [A-Za-z0-9_]+" functions "${listing}")
    list(TRANSFORM functions REPLACE "^.+ T (.+)" "LINKER:--defsym=\\1=0")
    target_link_options(${target} PRIVATE ${functions})
endfunction()
