# Compiling and running the examples named, or all, against Halide. With --explain first, their explain() instead.
need_halide
build release halide_timing
"$out/tests/peer/halide_timing" "${@:2}"
