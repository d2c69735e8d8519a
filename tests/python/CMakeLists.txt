# Each file is one test, so that ctest spreads them over the cores.
if(NOT TARGET minihalide_python)
    return()
endif()
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    string(REGEX REPLACE "^test_" "python." name ${name})
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest --quiet ${file})
    # The cost starts them early, since each takes longer than most tests in C++.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python COST 10 TIMEOUT 900)
endforeach()
