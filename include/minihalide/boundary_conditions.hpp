// Funcs that continue an array beyond its edges.
//
// Each takes a Buffer or an ImageParam, whose own shape gives the bounds, or any of those or a Func with bounds.
// Dimensions past the end of the bounds, and those whose Range is undefined, are left alone.
#pragma once

#include "minihalide/func.hpp"

namespace mh::BoundaryConditions {

/// A Func, Buffer or ImageParam, and the caller's line. It is never named by users.
struct MH_API Source {
    Source(const Func& func, SourceLocation where = SourceLocation::here()) : func(func), where(where) {}
    template <typename T, std::enable_if_t<detail::kHasShape<T>, int> = 0>
    Source(const T& array, SourceLocation where = SourceLocation::here())
        : func(array(_), where), where(where), bounds_(detail::region_of(array)), is_array_(true) {}
    template <typename T, typename = std::enable_if_t<std::is_convertible_v<const T&, Func> && !detail::kHasShape<T>>>
    Source(const T& other, SourceLocation where = SourceLocation::here()) : func(as_func(other)), where(where) {}

    /// The array's shape. Throws for a Func, which has none.
    const Region& bounds() const;

    Func func;
    SourceLocation where;

private:
    static Func as_func(const Func& func) { return func; }

    Region bounds_;
    bool is_array_ = false;
};

/// abcd|dddd
MH_API Func repeat_edge(const Source& source, const Region& bounds);
inline Func repeat_edge(const Source& source) { return repeat_edge(source, source.bounds()); }

/// abcd|abcd
MH_API Func repeat_image(const Source& source, const Region& bounds);
inline Func repeat_image(const Source& source) { return repeat_image(source, source.bounds()); }

/// abcd|dcba
MH_API Func mirror_image(const Source& source, const Region& bounds);
inline Func mirror_image(const Source& source) { return mirror_image(source, source.bounds()); }

/// abcd|cbab
MH_API Func mirror_interior(const Source& source, const Region& bounds);
inline Func mirror_interior(const Source& source) { return mirror_interior(source, source.bounds()); }

/// abcd|vvvv, where `value` may use the Vars of the source's definition.
MH_API Func constant_exterior(const Source& source, const Tuple& value, const Region& bounds);
inline Func constant_exterior(const Source& source, const Tuple& value) {
    return constant_exterior(source, value, source.bounds());
}
inline Func constant_exterior(const Source& source, const Expr& value, const Region& bounds) {
    return constant_exterior(source, Tuple(value), bounds);
}
inline Func constant_exterior(const Source& source, const Expr& value) {
    return constant_exterior(source, Tuple(value));
}

/// The same with the bounds as min, extent, min, extent, ...
template <typename Value, typename... Rest>
Func constant_exterior(const Source& source, const Value& value, const Expr& min, const Expr& extent,
                       const Rest&... rest) {
    static_assert(sizeof...(rest) % 2 == 0, "give a min and an extent for each dimension");
    const std::vector<Expr> limits = {min, extent, rest...};
    Region bounds;
    for (size_t i = 0; i < limits.size(); i += 2) bounds.emplace_back(limits[i], limits[i + 1]);
    return constant_exterior(source, value, bounds);
}

}  // namespace mh::BoundaryConditions
