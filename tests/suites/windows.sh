# The libraries built with MinGW, and a sample of the tests under Wine. The arguments go to ctest.
need_compiler g++-mingw-w64-x86-64-posix wine wine64 googletest xz-utils
sysroot=$cache/sysroot-windows

# install_for_windows SOURCE [CMAKE_OPTION...]
install_for_windows() {
    cmake -S "$1" -B "$sysroot/build" -G Ninja --toolchain "$root/cmake/cross/windows.cmake" --log-level=WARNING \
        --install-prefix "$sysroot/usr" "${@:2}" >/dev/null
    cmake --build "$sysroot/build" -j "$jobs" --target install >/dev/null
    rm -rf "$sysroot/build"
}

if [[ ! -f $sysroot/complete ]]; then
    rm -rf "$sysroot/build"
    debian_source asmjit "$sysroot/asmjit"
    echo "dev: building asmjit and GoogleTest for Windows in $sysroot"
    install_for_windows "$sysroot/asmjit" -DASMJIT_STATIC=ON -DASMJIT_NO_COMPILER=ON -DASMJIT_NO_BUILDER=ON
    install_for_windows /usr/src/googletest
    cp -r /usr/include/protozero "$sysroot/usr/include"
    touch "$sysroot/complete"
fi

export WINEPREFIX=$cache/wine WINEDEBUG=-all
wineboot --init
build windows {platform,platform_modules,ops,control,random}_test
MH_RANDOM_PIPELINES=${MH_RANDOM_PIPELINES:-50} run_tests "${@:2}"
wineserver --wait
