# A part of check.cmake: builds programs with only the flags that pkg-config gives for the moved prefix.
find_program(pkg_config pkg-config)
if(NOT pkg_config)
    message(STATUS "pkg-config is not installed, so its files are not checked")
    return()
endif()
set(ENV{PKG_CONFIG_PATH} ${work}/prefix/lib/pkgconfig)
set(in_prefix ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=${work}/prefix/lib)
set(folder ${work}/pkg_config)
file(REMOVE_RECURSE ${folder})
file(COPY ${source}/examples/photo.png DESTINATION ${folder})

function(build_with packages)
    execute_process(COMMAND ${pkg_config} --cflags --libs ${packages} OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(flags UNIX_COMMAND "${flags}")
    run(${compiler} -std=c++17 ${ARGN} ${flags} WORKING_DIRECTORY ${folder})
endfunction()

# Every library links by its own file alone, with no symbol left over.
file(GLOB libraries RELATIVE ${work}/prefix/lib ${work}/prefix/lib/libminihalide_*.a ${work}/prefix/lib/libminihalide_*.so)
# That one is only a main function, for add_halide_generator.
list(REMOVE_ITEM libraries libminihalide_generator.a)
file(WRITE ${folder}/empty.cpp "int main() {}\n")
foreach(library IN LISTS libraries)
    string(REGEX REPLACE "^libminihalide_(.+)\\..+" "minihalide-\\1" package ${library})
    build_with(${package} empty.cpp -o empty
        -Wl,--no-as-needed,--whole-archive ${work}/prefix/lib/${library} -Wl,--no-whole-archive)
endforeach()

build_with(minihalide-halide ${CMAKE_CURRENT_LIST_DIR}/halide_consumer/main.cpp -DHALIDE_NO_PNG -DHALIDE_NO_JPEG -o ramp)
run(${in_prefix} ${folder}/ramp ${folder}/ramp.pgm)

execute_process(COMMAND ${pkg_config} --exists opencv4 RESULT_VARIABLE lacks_opencv)
if(lacks_opencv)
    message(STATUS "pkg-config knows no opencv4, so the manual's command is not run")
    return()
endif()
read_code_block(code README.md cpp main)
file(WRITE ${folder}/edges.cpp "${code}")
read_code_block(command docs/building.md sh pkg-config)
run(sh -ec "${command}" WORKING_DIRECTORY ${folder})
run(${in_prefix} ./edges WORKING_DIRECTORY ${folder})
file(SIZE ${folder}/edges.png fails_if_it_is_missing)
