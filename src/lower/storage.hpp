// How buffers lie in memory.
#pragma once

#include "ir/stmt.hpp"
#include "lower/placement.hpp"

namespace mh::lower {

struct Layout {
    ir::Expr base;
    /// See Op::Load.
    ir::Expr token;
    std::vector<ir::Expr> mins, strides;
    /// The dimension that is a ring, if any, and one less than its size.
    int folded = -1;
    ir::Expr fold_mask;
    /// The innermost dimension that is not a handful of channels, and the spare steps at its end.
    int row = -1;
    int padding = 0;

    ir::Expr offset(ir::Exprs coordinates) const;
};

Layout argument_layout(const ir::Arguments& arguments, int argument);

/// The offsets of the elements that lie lowest and highest in memory.
ir::Interval offsets_of(const ir::Arguments& arguments, int argument);

/// A function's dimensions, innermost in memory first.
std::vector<int> storage_order(const ir::Function& function);

/// The layout of a function's scratch, with no base yet.
struct Shape {
    Layout layout;
    /// In all, or in one slice of the folded dimension. Absurdly large if the true size would overflow.
    ir::Expr elements;
};

/// Rows start on cache lines at `aligned`, and are padded so that vector loops need no tail.
Shape padded_shape(const ir::Function& function, const ir::Box& box, const ir::Box& aligned, int folded);
/// Constant strides, if the box has a constant bound of at most `most` elements; else `elements` is null.
Shape constant_shape(const ir::Function& function, const ir::Box& box, int64_t most, ir::Builder& builder);

/// A product of sizes, or one too large to allocate.
ir::Expr saturating_product(ir::Expr a, ir::Expr b);

/// Appends the allocation of scratch, and gives its address.
ir::Expr append_allocation(ir::Block& block, const std::string& name, ir::Expr bytes, bool wide_offsets);
/// Appends a point that later loads cannot be moved above, and gives their token.
ir::Expr append_token(ir::Block& block, ir::Builder& builder);
ir::Expr address_variable(ir::Builder& builder, const std::string& name);

/// Substitutes variables, and turns calls into loads.
class Flattener : public ir::Rewriter {
public:
    /// `point` is the token that callbacks get.
    Flattener(const ir::Pipeline& pipeline, const Plan& plan, const std::vector<Layout>& layouts, ir::Expr point)
        : pipeline_(pipeline), plan_(plan), layouts_(layouts), point_(point) {
        visit_reads();
    }

private:
    ir::Expr rebuild(ir::Expr e, ir::Exprs args) override;

    const ir::Pipeline& pipeline_;
    const Plan& plan_;
    const std::vector<Layout>& layouts_;
    const ir::Expr point_;
};

}  // namespace mh::lower
