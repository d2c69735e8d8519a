# The linters alone, on everything or on the files named after "lint".
need_linters
build dev
lint "${@:2}"
