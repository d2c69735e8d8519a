#include "minihalide/var.hpp"

#include "api/names.hpp"
#include "graph/build.hpp"

namespace mh {

// The dollar keeps it apart from a Var that the user calls "v1".
Var::Var() : Var(api::fresh_name("v$")) {}
Var::Var(const std::string& name) : value_(graph::variable(name)) {}

const std::string& Var::name() const { return value_.node()->name; }

Var Var::implicit(int index) { return {"_" + std::to_string(index)}; }

int Var::implicit_index(const std::string& name) {
    const bool is_numbered = name.size() >= 2 && name.size() <= 9 && name[0] == '_' &&
                             name.find_first_not_of("0123456789", 1) == std::string::npos;
    return is_numbered ? std::stoi(name.substr(1)) : -1;
}

Var Var::outermost() { return {graph::kOutermost}; }

}  // namespace mh
