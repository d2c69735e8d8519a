// From the bytes of a file to a tree of names, lists and maps.
#pragma once

#include <string>
#include <vector>

#include "minihalide/error.hpp"

namespace mh::schedule_file {

constexpr size_t kMostBytes = 1 << 20;

struct Node {
    enum Kind : uint8_t { Nothing, Scalar, List, Map };
    Kind kind = Nothing;
    /// For a member of a map, this is the line of its key.
    SourceLocation where;
    std::string key, text;
    /// In file order, and with repeated keys kept.
    std::vector<Node> children;
};

/// Reads YAML as OpenCV writes and accepts it. `name` must outlive the tree.
Node read_tree(const std::string& text, const char* name);

}  // namespace mh::schedule_file
