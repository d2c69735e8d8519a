#include "minihalide/var.hpp"

#include "api/names.hpp"
#include "graph/build.hpp"

namespace mh {

// The dollar keeps it apart from a Var that the user calls "v1".
Var::Var() : Var(api::fresh_name("v$")) {}
Var::Var(const std::string& name) : value_(graph::variable(name)) {}

const std::string& Var::name() const { return value_.node()->name; }

Var Var::outermost() { return {graph::kOutermost}; }

}  // namespace mh
