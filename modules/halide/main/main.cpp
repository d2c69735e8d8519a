#include "halide/generator.hpp"

int main(int argc, char** argv) { return mh::generate_filter_main(argc, argv); }
