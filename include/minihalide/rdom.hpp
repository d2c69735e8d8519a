// Reduction domains: the loops of an update.
#pragma once

#include "minihalide/image_param.hpp"

namespace mh {

namespace detail {

/// Whether it tells its shape as a Buffer does.
template <typename T, typename = void>
inline constexpr bool kHasShape = false;
template <typename T>
inline constexpr bool kHasShape<T, std::void_t<decltype(std::declval<const T&>().dim(0).extent())>> = true;

template <typename T>
Region region_of(const T& array) {
    Region region;
    for (int d = 0; d < array.dimensions(); ++d) region.emplace_back(array.dim(d).min(), array.dim(d).extent());
    return region;
}

}  // namespace detail

/// One dimension of an RDom, or a bare name for a loop that a directive makes out of such dimensions.
class MH_API RVar {
public:
    /// A bare name that no other RVar has.
    RVar();
    explicit RVar(std::string name) : name_(std::move(name)) {}

    /// Its name.
    const std::string& name() const { return name_; }
    /// Its first value and how many it takes; undefined for a bare name.
    Expr min() const;
    Expr extent() const;
    /// Its int32 value. Throws for a bare name.
    operator Expr() const;

private:
    friend class Func;
    friend class RDom;

    std::string name_;
    std::shared_ptr<graph::ReductionDomain> domain_;
    int index_ = 0;
};

/// A box of points that an update visits in order, the first dimension fastest. Copies share it.
class MH_API RDom {
public:
    /// An undefined RDom.
    RDom() = default;
    /// The bounds are cast to int32, and may depend on Params and on the shapes of ImageParams. An extent below 1
    /// leaves no point.
    RDom(const Region& region, const std::string& name = {}, SourceLocation where = SourceLocation::here());
    /// min, extent, min, extent, ..., and then a name if wanted.
    template <typename... Rest>
    RDom(const Operand& min, const Operand& extent, const Rest&... rest) {
        initialize(Region(), min.where, min, extent, rest...);
    }
    /// Every point of an array.
    template <typename T, std::enable_if_t<detail::kHasShape<T>, int> = 0>
    RDom(const T& array, SourceLocation where = SourceLocation::here()) : RDom(detail::region_of(array), {}, where) {}

    /// Whether it was given bounds.
    bool defined() const { return x.domain_ != nullptr; }
    /// Whether both are copies of one RDom.
    bool same_as(const RDom& other) const { return x.domain_ == other.x.domain_; }
    /// Its rank.
    int dimensions() const;
    /// One dimension.
    RVar operator[](int d) const;
    /// The only dimension. Throws if there are several.
    operator RVar() const;
    operator Expr() const;

    /// Skips the points where a bool is false. Calls add up, and must come before any update uses the RDom.
    void where(const Expr& predicate, SourceLocation location = SourceLocation::here());

    /// The first four dimensions.
    RVar x{"x"}, y{"y"}, z{"z"}, w{"w"};

private:
    void initialize(const Region& region, SourceLocation where, const std::string& name = {});
    template <typename... Rest>
    void initialize(Region region, SourceLocation where, const Operand& min, const Operand& extent,
                    const Rest&... rest) {
        region.emplace_back(min.expr(), extent.expr());
        initialize(region, where, rest...);
    }
};

}  // namespace mh
