// The nine pipelines against OpenCV under one set of conditions: a quick look, for work on the compiler.
#include "bench/pipelines/workload.hpp"

int main(int argc, char** argv) { return bench::run_workloads(bench::nine_pipelines(), argc, argv); }
