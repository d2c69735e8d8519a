// The second set against OpenCV: whether the speed carries over to pipelines that the compiler was not worked on for.
#include "bench/second_set/workloads.hpp"

int main(int argc, char** argv) { return bench::run_workloads(bench::second_set(), argc, argv); }
