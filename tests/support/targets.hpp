// The targets that the tests run on.
#pragma once

#include <string>
#include <vector>

namespace mh::test {

/// The names in MH_TEST_TARGETS, separated by commas, if that is set. Otherwise each back end that this CPU runs, plain
/// and with the switches that make rare paths common; the ones that it cannot run are reported once.
const std::vector<std::string>& targets();

/// Whether the name is that of an OpenCL target.
bool is_device(const std::string& target);

/// Whether MH_TEST_TARGETS names an OpenCL target. It does not load OpenCL, so a child process still can.
bool tests_a_device();

/// The same target with scratch memory that is filled with garbage and ends at a guard page.
std::string poisoned(const std::string& target);

}  // namespace mh::test
