// Names that are unique in the process. Any thread may ask for one.
#pragma once

#include <string>

namespace mh::api {

/// The prefix and a number that no other name has: "f0", "b1", "f2".
std::string fresh_name(const char* prefix);

/// "conv" the first time, then "conv$1". A name that could be a made-up one gets a suffix at once: "f1$0".
std::string unique_name(const std::string& wanted);

}  // namespace mh::api
