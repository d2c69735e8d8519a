# The extension module. In the build folder, python/ holds the package, with links to its sources.
if(NOT DEFINED Python_EXECUTABLE OR NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/minihalide)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(minihalide_python NB_SUPPRESS_WARNINGS ${sources})
minihalide_set_options(minihalide_python)
set_target_properties(minihalide_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(minihalide_python PRIVATE minihalide::dnn minihalide::imgproc minihalide::schedule_file Python::NumPy)
if(SKBUILD AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Debian's yaml-cpp archive is not position-independent: it links only if the C++ library is inside and hidden too.
    # That also spares the wheel a clash with the older C++ library that another package may have loaded.
    target_link_options(minihalide_python PRIVATE -static-libstdc++ LINKER:--gc-sections
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
endif()
set(patterns ${CMAKE_CURRENT_SOURCE_DIR}/native/stub.patterns)
set_property(TARGET minihalide_python APPEND PROPERTY LINK_DEPENDS ${patterns})
add_custom_command(TARGET minihalide_python POST_BUILD BYPRODUCTS ${package}/_native.pyi VERBATIM
    COMMAND ${Python_EXECUTABLE} -m nanobind.stubgen --quiet --import ${package} --module _native
        --pattern-file ${patterns} --output-file ${package}/_native.pyi)

# The wheel takes the Python sources by itself.
install(TARGETS minihalide_python LIBRARY DESTINATION minihalide COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package}/_native.pyi DESTINATION minihalide COMPONENT python EXCLUDE_FROM_ALL)

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/minihalide minihalide/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS entries)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/minihalide/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
