// Splitting a test's cases between processes, as TEST_TOTAL_SHARDS and TEST_SHARD_INDEX ask.
#pragma once

#include <cstdlib>
#include <fstream>

#include "halide/utilities.hpp"

namespace Halide::Internal::Test {

/// This process's share. It creates TEST_SHARD_STATUS_FILE, which tells the runner that the share was heeded.
class Sharder {
public:
    Sharder() : count_(number_in("TEST_TOTAL_SHARDS")), index_(number_in("TEST_SHARD_INDEX")) {
        if (is_sharded() && index_ >= count_) throw CompileError("TEST_SHARD_INDEX must be below TEST_TOTAL_SHARDS.");
        if (const char* path = std::getenv("TEST_SHARD_STATUS_FILE")) std::ofstream(path) << "sharded\n";
    }

    /// Whether there are shares at all, and whether a case belongs to this one.
    bool is_sharded() const { return count_ > 0; }
    bool should_run(size_t case_index) const { return !is_sharded() || case_index % count_ == index_; }

private:
    static size_t number_in(const char* name) { return std::strtoul(get_env_variable(name).c_str(), nullptr, 10); }

    size_t count_, index_;
};

}  // namespace Halide::Internal::Test
