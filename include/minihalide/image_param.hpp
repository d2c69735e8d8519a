// Arrays that are given at run time.
#pragma once

#include "minihalide/buffer.hpp"

namespace mh {

class Func;

/// The shape of an input or an output array, known only at run time, and what is required of it. Copies share it.
class MH_API OutputImageParam {
public:
    /// The shape of one dimension of whichever Buffer is bound at run time.
    class MH_API Dimension {
    public:
        /// The first and last coordinates, how many there are, and how many elements apart they lie.
        Expr min() const;
        Expr max() const;
        Expr extent() const;
        Expr stride() const;

        /// Requires a value of every call, which lets constants be compiled in. It may depend on Params and on the
        /// shapes of arrays, this one included. An undefined Expr lifts the requirement.
        Dimension set_min(const Expr& min, SourceLocation where = SourceLocation::here()) const;
        Dimension set_extent(const Expr& extent, SourceLocation where = SourceLocation::here()) const;
        Dimension set_stride(const Expr& stride, SourceLocation where = SourceLocation::here()) const;
        Dimension set_bounds(const Expr& min, const Expr& extent, SourceLocation where = SourceLocation::here()) const {
            return set_min(min, where).set_extent(extent, where);
        }
        /// Ignored: schedules never depend on sizes.
        Dimension set_estimate(const Expr& /*min*/, const Expr& /*extent*/) const { return *this; }

        /// Another dimension of the same array.
        Dimension dim(int d, SourceLocation where = SourceLocation::here()) const {
            return OutputImageParam(parameter_).dim(d, where);
        }

    private:
        friend class OutputImageParam;
        Dimension(std::shared_ptr<graph::Parameter> parameter, int d) : parameter_(std::move(parameter)), d_(d) {}

        std::shared_ptr<graph::Parameter> parameter_;
        int d_;
    };

    /// An undefined one.
    OutputImageParam() = default;
    /// Wraps the compiler's own form.
    explicit OutputImageParam(std::shared_ptr<graph::Parameter> parameter) : parameter_(std::move(parameter)) {}

    /// Whether it has a type and a rank. Everything else throws if it has not.
    bool defined() const { return parameter_ != nullptr; }
    /// Its name, the type of its elements, and its rank.
    const std::string& name() const;
    Type type() const;
    int dimensions() const;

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

    /// Requires of every call that the element at the mins lies at a multiple of so many bytes.
    OutputImageParam& set_host_alignment(int bytes, SourceLocation where = SourceLocation::here());
    int host_alignment() const;
    /// Ignored: schedules never depend on sizes, and all memory is the host's.
    OutputImageParam& set_estimates(const Region& /*estimates*/) { return *this; }
    template <typename MemoryType>
    OutputImageParam& store_in(MemoryType /*kind*/) {
        return *this;
    }

    /// The compiler's own form.
    const std::shared_ptr<graph::Parameter>& parameter() const;

private:
    std::shared_ptr<graph::Parameter> parameter_;
};

/// An input array of fixed type and rank that can be replaced between runs. Copies share it.
class MH_API ImageParam : public OutputImageParam {
public:
    /// An undefined ImageParam.
    ImageParam() = default;
    ImageParam(Type type, int dimensions, const std::string& name = {}, SourceLocation where = SourceLocation::here());

    /// Binds a Buffer of its type and rank for later runs.
    void set(const Buffer<>& buffer, SourceLocation where = SourceLocation::here());
    /// The bound Buffer, or an undefined one.
    Buffer<> get() const;
    /// Lets go of the bound Buffer.
    void reset() { set(Buffer<>()); }

    /// Its element at these coordinates.
    Expr operator()(const std::vector<Expr>& coordinates = {}, SourceLocation where = SourceLocation::here()) const;
    template <typename V, typename = std::enable_if_t<!std::is_same_v<V, Expr> && std::is_convertible_v<V, Expr>>>
    Expr operator()(const std::vector<V>& vars, SourceLocation where = SourceLocation::here()) const {
        return (*this)(std::vector<Expr>(vars.begin(), vars.end()), where);
    }
    template <typename... Rest>
    Expr operator()(const Operand& first, const Rest&... rest) const {
        return (*this)(std::vector<Expr>{first.expr(), Operand(rest).expr()...}, first.where);
    }

    /// A Func that reads it.
    operator Func() const;
    /// As Func::in: a Func that copies it for all its consumers, or for these.
    Func in(SourceLocation where = SourceLocation::here()) const;
    Func in(const Func& consumer, SourceLocation where = SourceLocation::here()) const;
    Func in(const std::vector<Func>& consumers, SourceLocation where = SourceLocation::here()) const;
    /// Ignored: nothing is traced.
    const ImageParam& add_trace_tag(const std::string& /*tag*/) const { return *this; }
};

}  // namespace mh
