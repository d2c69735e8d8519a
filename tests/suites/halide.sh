# The examples and random programs, built from one source against minihalide and against Halide, must agree.
need_halide
build dev halide_agreement
"$out/tests/peer/halide_agreement" "${@:2}"
