#include "minihalide/image_param.hpp"

#include "api/definition.hpp"
#include "api/names.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "minihalide/func.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh {

Expr ImageParam::Dimension::min() const { return Expr(graph::field(parameter_, d_, graph::Field::Min)); }
Expr ImageParam::Dimension::extent() const { return Expr(graph::field(parameter_, d_, graph::Field::Extent)); }
Expr ImageParam::Dimension::stride() const { return Expr(graph::field(parameter_, d_, graph::Field::Stride)); }
Expr ImageParam::Dimension::max() const { return min() + extent() - 1; }

ImageParam::ImageParam(Type type, int dimensions, const std::string& name, SourceLocation where)
    : parameter_(std::make_shared<graph::Parameter>()) {
    api::require_valid(type, where);
    if (dimensions < 0 || dimensions > graph::kMaxDimensions) {
        fail(where, "an ImageParam has 0 to ", graph::kMaxDimensions, " dimensions, but ", dimensions,
             " were asked for.");
    }
    parameter_->name = name.empty() ? api::fresh_name("p") : name;
    parameter_->type = type;
    parameter_->is_buffer = true;
    parameter_->dimensions = dimensions;
}

const std::shared_ptr<graph::Parameter>& ImageParam::parameter() const {
    if (!parameter_) fail({}, "this ImageParam is undefined. Construct it with a type and a rank first.");
    return parameter_;
}

const std::string& ImageParam::name() const { return parameter()->name; }
Type ImageParam::type() const { return parameter()->type; }
int ImageParam::dimensions() const { return parameter()->dimensions; }

void ImageParam::set(const Buffer<>& buffer, SourceLocation where) {
    if (buffer.defined() && (buffer.type() != type() || buffer.dimensions() != dimensions())) {
        fail(where, "the ImageParam '", name(), "' needs a Buffer of ", type(), " in ", dimensions(),
             " dimensions, but '", buffer.name(), "' holds ", buffer.type(), " in ", buffer.dimensions(), ".");
    }
    parameter()->buffer = buffer.shared_contents();
}

Buffer<> ImageParam::get() const { return detail::BufferBase(parameter()->buffer); }

ImageParam::Dimension ImageParam::dim(int d, SourceLocation where) const {
    if (d < 0 || d >= dimensions()) {
        fail(where, "the ImageParam '", name(), "' has ", dimensions(), " dimensions, so there is no dimension ", d,
             ".");
    }
    return {parameter_, d};
}

Region ImageParam::region() const {
    Region ranges;
    for (int d = 0; d < dimensions(); ++d) ranges.emplace_back(dim(d).min(), dim(d).extent());
    return ranges;
}

Expr ImageParam::operator()(const std::vector<Expr>& coordinates, SourceLocation where) const {
    return Expr(graph::read(parameter(), api::to_coordinates(coordinates, name(), dimensions(), where)));
}

ImageParam::operator Func() const {
    Func reader(name() + "_im");
    const std::vector<Expr> point = api::numbered_variables(dimensions());
    reader(point) = (*this)(point);
    return reader;
}

}  // namespace mh
