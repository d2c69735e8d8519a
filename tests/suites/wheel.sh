# Installs the package in clean environments outside the checkout, from a wheel and from a git URL, and uses it there.
need git
build_wheel
clean=$(mktemp -d)
trap 'rm -rf "$clean"' EXIT
cd "$clean" || exit
unset PYTHONPATH

install() { "$1/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}"; }
check() { "$1/bin/python" "$root/tests/python/installed.py"; }
run_examples() { "$1/bin/python" -m pytest --quiet "$root/tests/python/test_docs.py" -k 'README or funcs'; }
pinned() { grep "^$1==" "$root/tools/requirements-python.txt"; }

echo "wheel: from ${MH_WHEEL##*/}, with NumPy alone"
"$python" "$root/bench/python/wheel_size.py"
python3 -m venv from_wheel
install from_wheel "$MH_WHEEL"
check from_wheel

echo "wheel: with cv2 4"
install from_wheel 'opencv-python-headless==4.14.0.94' "$(pinned pytest)" "$(pinned onnx)"
run_examples from_wheel

echo "wheel: from the last commit's git URL, with cv2 5"
python3 -m venv from_git
# Where ccache has seen these sources in the wheel's build, it finds them again in pip's clone.
cat >launcher <<'END'
#!/bin/sh
CCACHE_BASEDIR=${PWD%/build/wheel} exec ccache "$@"
END
chmod +x launcher
CMAKE_CXX_COMPILER_LAUNCHER=$clean/launcher install from_git -C build-dir=build/wheel \
    "git+file://$root@$(git -C "$root" rev-parse HEAD)"
install from_git 'minihalide[cv2]' "$(pinned pytest)" "$(pinned onnx)"
check from_git
run_examples from_git
