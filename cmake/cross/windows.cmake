# Builds for Windows x64 with MinGW, and runs programs under Wine. `./dev test windows` builds asmjit and GoogleTest into
# the sysroot.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
# So that Wine has no library of the compiler's to find.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)

include(${CMAKE_CURRENT_LIST_DIR}/sysroot.cmake)
minihalide_use_sysroot(windows)
