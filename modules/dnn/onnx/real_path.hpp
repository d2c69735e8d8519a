// Where a path leads.
#pragma once

#include <string>

namespace mh::dnn {

#if defined(_WIN32)
constexpr char kSeparators[] = "/\\";
#else
constexpr char kSeparators[] = "/";
#endif

/// The whole path of a model's file or folder, with links followed and forward slashes. Throws if there is none.
std::string real_path(const std::string& path);

}  // namespace mh::dnn
