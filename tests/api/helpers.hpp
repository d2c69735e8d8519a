// Shorthands for the tests of the language.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "minihalide/boundary_conditions.hpp"
#include "minihalide/fixed_point.hpp"
#include "minihalide/func.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "minihalide/param.hpp"

namespace mh::test {

using testing::ElementsAre;
using testing::HasSubstr;

/// The value of a formula without variables, whose type must be T.
template <typename T>
T value_of(const Expr& formula) {
    const Buffer<T> result = Func(formula).realize();
    return result();
}

/// The elements, dimension 0 fastest.
template <typename T>
std::vector<T> elements_of(const Buffer<T>& buffer) {
    std::vector<T> elements;
    buffer.for_each_value([&](const T& element) { elements.push_back(element); });
    return elements;
}

/// f(min), ..., f(min + extent - 1).
template <typename T = int>
std::vector<T> row_of(const Func& f, int min, int extent) {
    Buffer<T> result(extent);
    result.set_min(min);
    f.realize(result);
    return elements_of(result);
}

template <typename T>
Buffer<T> buffer_of(const std::vector<T>& elements) {
    Buffer<T> buffer(elements.size());
    buffer.fill([&](int i) { return elements[i]; });
    return buffer;
}

/// A value that the compiler cannot fold.
template <typename T>
Expr opaque(T value) {
    return Param<T>(value);
}

/// The message of the Error that a callable throws.
template <typename Action>
std::string error_of(const Action& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "(nothing was thrown)";
}

inline std::string place(const std::string& file, int line) {
    return file.substr(file.rfind('/') + 1) + ":" + std::to_string(line) + ": ";
}

}  // namespace mh::test

/// The statement throws an Error with these words in it.
#define EXPECT_ERROR(words, ...) EXPECT_THAT(::mh::test::error_of([&] { __VA_ARGS__; }), ::testing::HasSubstr(words))

/// The same, and the message starts with the file and line of this check, which must fit on one line.
#define EXPECT_ERROR_HERE(words, ...)               \
    EXPECT_THAT(                                    \
        ::mh::test::error_of([&] { __VA_ARGS__; }), \
        ::testing::AllOf(::testing::StartsWith(::mh::test::place(__FILE__, __LINE__)), ::testing::HasSubstr(words)))
