// Asserting on error messages.
#pragma once

#include <gtest/gtest.h>

#include "minihalide/error.hpp"

namespace mh::test {

/// Whether the action throws an mh::Error that names a line of the calling file and contains the text.
template <typename Action>
testing::AssertionResult throws(const Action& action, const std::string& text,
                                SourceLocation where = SourceLocation::here()) {
    try {
        action();
    } catch (const Error& error) {
        const std::string message = error.what(), path = where.file;
        const bool names_file = message.rfind(path.substr(path.rfind('/') + 1) + ":", 0) == 0;
        if (names_file && message.find(text) != std::string::npos) return testing::AssertionSuccess();
        return testing::AssertionFailure() << "the message is: " << message;
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace mh::test
