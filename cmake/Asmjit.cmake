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
