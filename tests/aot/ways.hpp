// The ways in which the tests here compile C.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <sstream>

#include "support/as_c.hpp"

namespace mh::test {

/// Those in MH_TEST_C, separated by commas. `./dev test aot` sets that; without it, only the quick tests run.
inline std::vector<std::string> ways() {
    std::vector<std::string> names;
    std::istringstream list(std::getenv("MH_TEST_C") ? std::getenv("MH_TEST_C") : "");
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
}

/// The last `outputs` values of the call hold what the code of the run time gave. The C must give the same bytes.
inline void expect_same_as_c(const CCall& call, size_t outputs, const std::vector<std::string>& names) {
    for (const std::string& way : names) {
        CCall fresh = call;
        for (size_t i = call.values.size() - outputs; i < call.values.size(); ++i) {
            fresh.values[i].buffer = call.values[i].buffer.copy();
            std::memset(fresh.values[i].buffer.raw_buffer()->begin(), 0x5A, fresh.values[i].buffer.size_in_bytes());
        }
        EXPECT_NO_THROW(run_as_c(fresh, way)) << way;
        for (size_t i = call.values.size() - outputs; i < call.values.size(); ++i) {
            const RawBuffer& expected = *call.values[i].buffer.raw_buffer();
            EXPECT_EQ(
                std::memcmp(fresh.values[i].buffer.raw_buffer()->begin(), expected.begin(), expected.size_in_bytes()),
                0)
                << way;
        }
    }
}

}  // namespace mh::test
