// The two files that are written for a function.
#pragma once

#include "aot/entry.hpp"

namespace mh::aot {

/// Both throw if `name` cannot be that of a C function.
std::string header_for(const Entry& entry, const std::string& name, const Target& target, SourceLocation where);
std::string source_for(const Entry& entry, const std::string& name, const Target& target, SourceLocation where);

/// The declaration that both share, with parameters p0, p1 and so on.
std::string prototype_of(const Entry& entry, const std::string& name, const Target& target, SourceLocation where);

}  // namespace mh::aot
