// Arrays that are given at run time.
#pragma once

#include "minihalide/buffer.hpp"

namespace mh {

class Func;

/// An input array of fixed type and rank that can be replaced between runs. Copies share it.
class MH_API ImageParam {
public:
    /// The shape of one dimension of whichever Buffer is bound at run time.
    class MH_API Dimension {
    public:
        /// The first and last coordinates, how many there are, and how many elements apart they lie.
        Expr min() const;
        Expr max() const;
        Expr extent() const;
        Expr stride() const;

    private:
        friend class ImageParam;
        Dimension(std::shared_ptr<graph::Parameter> parameter, int d) : parameter_(std::move(parameter)), d_(d) {}

        std::shared_ptr<graph::Parameter> parameter_;
        int d_;
    };

    /// An undefined ImageParam.
    ImageParam() = default;
    ImageParam(Type type, int dimensions, const std::string& name = {}, SourceLocation where = SourceLocation::here());

    /// Whether it was given a type and a rank. Everything else throws if it was not.
    bool defined() const { return parameter_ != nullptr; }
    /// Its name, the type of its elements, and its rank.
    const std::string& name() const;
    Type type() const;
    int dimensions() const;

    /// Binds a Buffer of its type and rank for later runs.
    void set(const Buffer<>& buffer, SourceLocation where = SourceLocation::here());
    /// The bound Buffer, or an undefined one.
    Buffer<> get() const;
    /// Lets go of the bound Buffer.
    void reset() { set(Buffer<>()); }

    /// The shape of one dimension.
    Dimension dim(int d, SourceLocation where = SourceLocation::here()) const;
    /// The min and extent of each dimension.
    Region region() const;
    /// The extents of dimensions 0, 1 and 2.
    Expr width(SourceLocation where = SourceLocation::here()) const { return dim(0, where).extent(); }
    Expr height(SourceLocation where = SourceLocation::here()) const { return dim(1, where).extent(); }
    Expr channels(SourceLocation where = SourceLocation::here()) const { return dim(2, where).extent(); }
    /// The first and last coordinates of dimensions 0 and 1.
    Expr left(SourceLocation where = SourceLocation::here()) const { return dim(0, where).min(); }
    Expr right(SourceLocation where = SourceLocation::here()) const { return dim(0, where).max(); }
    Expr top(SourceLocation where = SourceLocation::here()) const { return dim(1, where).min(); }
    Expr bottom(SourceLocation where = SourceLocation::here()) const { return dim(1, where).max(); }

    /// Its element at these coordinates.
    Expr operator()(const std::vector<Expr>& coordinates = {}, SourceLocation where = SourceLocation::here()) const;
    template <typename... Rest>
    Expr operator()(const Operand& first, const Rest&... rest) const {
        return (*this)(std::vector<Expr>{first.expr, Operand(rest).expr...}, first.where);
    }

    /// A Func that reads it.
    operator Func() const;
    /// The compiler's own form.
    const std::shared_ptr<graph::Parameter>& parameter() const;

private:
    std::shared_ptr<graph::Parameter> parameter_;
};

}  // namespace mh
