# Builds for AArch64 Linux with Debian's cross compiler, and runs programs under qemu. `./dev test arm64` fills the
# sysroot with the libraries that the compiler's own packages lack.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)

include(${CMAKE_CURRENT_LIST_DIR}/sysroot.cmake)
minihalide_use_sysroot(arm64)
set(OpenCV_DIR ${CMAKE_CURRENT_LIST_DIR}/opencv)

# A program names its loader and its libraries in full, so that qemu needs no options.
set(system /usr/aarch64-linux-gnu/lib)
set(unpacked ${CMAKE_FIND_ROOT_PATH}/usr/lib/aarch64-linux-gnu)
set(path ${system}:${unpacked}:${unpacked}/blas:${unpacked}/lapack:${CMAKE_FIND_ROOT_PATH}/lib/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT
    "-Wl,--dynamic-linker=${system}/ld-linux-aarch64.so.1,--disable-new-dtags,-rpath=${path},-rpath-link=${path}")
# Its notes on how GCC 10 changed the passing of some pairs.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
