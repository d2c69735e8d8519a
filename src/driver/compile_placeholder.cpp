// The compiler's interface on the oracle alone.
#include "driver/compile.hpp"
#include "interp/oracle.hpp"
#include "support/error.hpp"

namespace mh::driver {

std::unique_ptr<Executable> compile(const graph::Pipeline&, const Variant& variant) {
    fail({}, "this build has no compiler for the target '", runtime::name_of(variant.target), "'. Use 'oracle'.");
}

struct HostExpressions::State {
    std::vector<graph::Expr> expressions;
    std::vector<graph::ParameterPtr> arguments;
};

HostExpressions::HostExpressions(const std::vector<graph::Expr>& expressions,
                                 const std::vector<graph::ParameterPtr>& arguments)
    : state_(new State{expressions, arguments}) {}
HostExpressions::~HostExpressions() = default;

void HostExpressions::evaluate(const int64_t* slots, int64_t* words) const {
    for (const graph::Expr& e : state_->expressions) *words++ = interp::evaluate_oracle(e, state_->arguments, slots);
}

}  // namespace mh::driver
