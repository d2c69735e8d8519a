#include "minihalide/image_param.hpp"

#include <algorithm>

#include "api/constraints.hpp"
#include "api/definition.hpp"
#include "api/names.hpp"
#include "api/types.hpp"
#include "api/wrappers.hpp"
#include "graph/build.hpp"
#include "minihalide/func.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

void constrain(const graph::ParameterPtr& buffer, int d, graph::Field field, const Expr& value, SourceLocation where) {
    api::set_constraint(buffer, api::place_of(d, field),
                        value.defined() ? api::to_bound(value, "a constraint on a shape", where) : nullptr);
}

}  // namespace

Expr OutputImageParam::Dimension::min() const { return Expr(graph::field(parameter_, d_, graph::Field::Min)); }
Expr OutputImageParam::Dimension::extent() const { return Expr(graph::field(parameter_, d_, graph::Field::Extent)); }
Expr OutputImageParam::Dimension::stride() const { return Expr(graph::field(parameter_, d_, graph::Field::Stride)); }
Expr OutputImageParam::Dimension::max() const { return min() + extent() - 1; }

OutputImageParam::Dimension OutputImageParam::Dimension::set_min(const Expr& min, SourceLocation where) const {
    constrain(parameter_, d_, graph::Field::Min, min, where);
    return *this;
}

OutputImageParam::Dimension OutputImageParam::Dimension::set_extent(const Expr& extent, SourceLocation where) const {
    constrain(parameter_, d_, graph::Field::Extent, extent, where);
    return *this;
}

OutputImageParam::Dimension OutputImageParam::Dimension::set_stride(const Expr& stride, SourceLocation where) const {
    constrain(parameter_, d_, graph::Field::Stride, stride, where);
    return *this;
}

ImageParam::ImageParam(Type type, int dimensions, const std::string& name, SourceLocation where)
    : OutputImageParam(std::make_shared<graph::Parameter>()) {
    api::require_valid(type, where);
    if (dimensions < 0 || dimensions > graph::kMaxDimensions) {
        fail(where, "an ImageParam has 0 to ", graph::kMaxDimensions, " dimensions, but ", dimensions,
             " were asked for.");
    }
    parameter()->name = name.empty() ? api::fresh_name("p") : name;
    parameter()->type = type;
    parameter()->is_buffer = true;
    parameter()->dimensions = dimensions;
}

const std::shared_ptr<graph::Parameter>& OutputImageParam::parameter() const {
    if (!parameter_) fail({}, "this ImageParam is undefined. Construct it with a type and a rank first.");
    return parameter_;
}

const std::string& OutputImageParam::name() const { return parameter()->name; }
Type OutputImageParam::type() const { return parameter()->type; }
int OutputImageParam::dimensions() const { return parameter()->dimensions; }

void ImageParam::set(const Buffer<>& buffer, SourceLocation where) {
    if (buffer.defined() && (buffer.type() != type() || buffer.dimensions() != dimensions())) {
        fail(where, "the ImageParam '", name(), "' needs a Buffer of ", type(), " in ", dimensions(),
             " dimensions, but '", buffer.name(), "' holds ", buffer.type(), " in ", buffer.dimensions(), ".");
    }
    parameter()->buffer = buffer.shared_contents();
}

Buffer<> ImageParam::get() const { return detail::BufferBase(parameter()->buffer); }

OutputImageParam::Dimension OutputImageParam::dim(int d, SourceLocation where) const {
    if (d < 0 || d >= dimensions()) {
        fail(where, "'", name(), "' has ", dimensions(), " dimensions, so there is no dimension ", d, ".");
    }
    return {parameter_, d};
}

Region OutputImageParam::region() const {
    Region ranges;
    for (int d = 0; d < dimensions(); ++d) ranges.emplace_back(dim(d).min(), dim(d).extent());
    return ranges;
}

OutputImageParam& OutputImageParam::set_host_alignment(int bytes, SourceLocation where) {
    if (bytes < 1 || (bytes & (bytes - 1)) != 0)
        fail(where, "an alignment must be a power of two, but is ", bytes, ".");
    parameter()->host_alignment = bytes;
    ++parameter_->revision;
    return *this;
}

int OutputImageParam::host_alignment() const { return std::max(parameter()->host_alignment, type().bytes()); }

Expr ImageParam::operator()(const std::vector<Expr>& coordinates, SourceLocation where) const {
    return Expr(graph::read(parameter(), api::to_coordinates(coordinates, name(), dimensions(), where)));
}

ImageParam::operator Func() const {
    Func reader(name() + "_im");
    const std::vector<Expr> point = api::numbered_variables(dimensions());
    reader(point) = (*this)(point);
    return reader;
}

Func ImageParam::in(SourceLocation where) const { return api::wrapper_of(*this, {}, where); }
Func ImageParam::in(const Func& consumer, SourceLocation where) const {
    return api::wrapper_of(*this, {consumer}, where);
}

Func ImageParam::in(const std::vector<Func>& consumers, SourceLocation where) const {
    return api::wrapper_of(*this, consumers, where);
}

}  // namespace mh
