# Halide's spelling of the language. Its headers have Halide's names, so they live in a folder of their own.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
minihalide_add_library(halide ${sources})
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/minihalide/halide)
target_include_directories(minihalide_halide PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${header_folder}>)
target_link_libraries(minihalide_halide PUBLIC minihalide::core minihalide::aot)
add_library(Halide::Halide ALIAS minihalide_halide)

# The main function of a program that writes its Generators as C.
add_library(minihalide_generator STATIC main/main.cpp)
minihalide_set_options(minihalide_generator)
set_target_properties(minihalide_generator PROPERTIES EXPORT_NAME generator POSITION_INDEPENDENT_CODE ON)
target_link_libraries(minihalide_generator PUBLIC minihalide_halide)
install(TARGETS minihalide_generator EXPORT minihalide)
add_library(Halide::Generator ALIAS minihalide_generator)
include(Generators.cmake)

install(DIRECTORY include/ DESTINATION ${header_folder})
# find_package(Halide) searches only folders whose names start with "halide" directly under cmake/, so not this one.
install(FILES HalideConfig.cmake HalideConfigVersion.cmake Generators.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/minihalide/halide)
