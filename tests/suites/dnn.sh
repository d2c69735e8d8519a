# Whole networks at their usual sizes, three with their published weights, and many random graphs.
need_python
"$python" -m pip install --quiet --disable-pip-version-check -r "$root/tools/requirements-dnn.txt"
build release minihalide_python
export PYTHONPATH=$out/python MH_TEST_FULL_NETWORKS=1 MH_RANDOM_PIPELINES=${MH_RANDOM_PIPELINES:-250}
"$python" -m pytest --quiet -raP "$root"/tests/python/test_dnn_{networks,graphs}.py "${@:2}"
