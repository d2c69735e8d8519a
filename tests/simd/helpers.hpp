// What the tests of mh::simd share.
#pragma once

#include <gtest/gtest.h>

#include "minihalide/simd.hpp"
#include "support/guarded_array.hpp"
#include "support/targets.hpp"

namespace mh::test {

/// Runs a test on each target that has machine code.
inline void on_machines(const std::function<void(const Target&)>& test) {
    for (const std::string& name : targets()) {
        if (name.rfind("interpreter", 0) == 0 || name.find("no_optional_rules") != std::string::npos) continue;
        SCOPED_TRACE(name);
        test(Target(name));
    }
}

/// Calls `test(T())` for each of the types.
template <typename... T, typename F>
void for_types(const F& test) {
    (test(T()), ...);
}

/// Elements that end at an inaccessible page, or start at one.
template <typename T>
class Guarded {
public:
    /// Element i is a small number that differs from its neighbours, and is negative now and then if T can be.
    explicit Guarded(int count, int seed = 0, Guard guard = Guard::After)
        : array_(type_of<T>(), dense({std::max(count, 1)}), guard), count_(count) {
        for (int i = 0; i < count; ++i)
            data()[i] = static_cast<T>((i * 37 + seed * 11) % 251 - (std::is_signed_v<T> ? 125 : 0));
    }

    T* data() const { return static_cast<T*>(array_.data()) + (count_ == 0 ? 1 : 0); }
    T& operator[](int i) const { return data()[i]; }

private:
    GuardedArray array_;
    int count_;
};

}  // namespace mh::test
