// A Kernel whose signature is known only at run time: what Kernel is made of, and what bindings call.
#pragma once

#include "minihalide/array.hpp"
#include "minihalide/image.hpp"
#include "minihalide/target.hpp"

namespace mh {

namespace api {
class KernelState;
class TracedKernel;
}  // namespace api
namespace driver {
class Executable;
}
class KernelScheduler;

/// One argument of a call: an array, which it does not own, or a number.
struct Argument {
    enum class Kind : uint8_t { Image, Signed, Unsigned, Real };

    Kind kind;
    union {
        ImageView view;
        int64_t integer;
        double real;
    };

    Argument(const ImageView& image) : kind(Kind::Image), view(image) {}
    /// Any array that has ArrayTraits. `held` lives until the end of the expression that makes the Argument.
    template <typename A>
    Argument(const A& array, typename ArrayTraits<A>::Held&& held = {})
        : kind(Kind::Image), view(ArrayTraits<A>::view(array, held)) {}
    template <typename T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
    Argument(T value)
        : kind(std::is_unsigned_v<T> ? Kind::Unsigned : Kind::Signed), integer(static_cast<int64_t>(value)) {}
    Argument(double value) : kind(Kind::Real), real(value) {}
};

/// What is declared of an image for compiling ahead of time, such as {CV_8U, 3}.
struct ImageType {
    int depth, channels;
};

/// Where one result of a call goes.
class MH_API Destination {
public:
    /// What the caller passed. It is written to if it has the result's shape.
    ImageView view;

    /// Otherwise this points `view` at new memory of that shape, leaving the old alive; false if that is not allowed.
    virtual bool replace(const ImageShape& shape, SourceLocation where) = 0;

protected:
    ~Destination() = default;
};

/// Describes a kernel's parameters and results.
class MH_API KernelBody {
public:
    virtual ~KernelBody();
    /// For each parameter, the Param that stands for a scalar, or an undefined Expr for an image.
    virtual std::vector<Expr> parameters() const = 0;
    /// The results, given an Image per parameter (undefined for a scalar). It is called once for each combination of
    /// depths and channel counts, and never by two threads at once.
    virtual std::vector<Image> trace(const std::vector<Image>& images) = 0;
};

/// A body, and the code compiled from it. Copies share both, and may be called from many threads at once.
class MH_API DynamicKernel {
public:
    /// Nothing is traced or compiled until the first call.
    explicit DynamicKernel(std::unique_ptr<KernelBody> body, SourceLocation where = SourceLocation::here());

    /// The same kernel, run on another target.
    DynamicKernel on(const Target& target) const;
    /// The same kernel, with `scheduler` in place of the automatic schedule. It shares no compiled code with this one.
    DynamicKernel scheduled_by(std::shared_ptr<const KernelScheduler> scheduler) const;
    /// Computes every result. A bad argument throws before anything is written.
    void call(const Argument* const* arguments, int argument_count, Destination* const* results, int result_count,
              SourceLocation where = SourceLocation::here()) const;
    /// Computes part of each result, for images that are never whole in memory. Here each view, argument or result, is
    /// a window: its parent is the image, and is not touched beyond it. Throws if one lacks some of `windows_read`.
    void call_in_windows(const Argument* const* arguments, int argument_count, const std::vector<ImageView>& results,
                         SourceLocation where = SourceLocation::here()) const;
    /// For each argument, the shape and margins of the window that such a call reads: at least a pixel of an image.
    /// No pixel is touched, so the arguments may be any windows of their images, and the results need no memory.
    std::vector<ImageView> windows_read(const Argument* const* arguments, int argument_count,
                                        const std::vector<ImageView>& results,
                                        SourceLocation where = SourceLocation::here()) const;
    /// The schedule, loop nest, lane widths, slow paths and compile time for these arguments and dense results.
    std::string explain(const Argument* const* arguments, int argument_count,
                        SourceLocation where = SourceLocation::here()) const;
    /// The shapes of the results of that call, which is checked but neither compiled nor run.
    std::vector<ImageShape> result_shapes(const Argument* const* arguments, int argument_count,
                                          SourceLocation where = SourceLocation::here()) const;
    /// Write a C file, and its header, for `int name(arguments..., results...)`, given the type of each image among the
    /// arguments. They are in the library minihalide::aot.
    void compile_to_c(const std::string& path, const std::vector<ImageType>& images, const std::string& name,
                      const Target& target = Target(), SourceLocation where = SourceLocation::here()) const;
    void compile_to_header(const std::string& path, const std::vector<ImageType>& images, const std::string& name,
                           const Target& target = Target(), SourceLocation where = SourceLocation::here()) const;
    /// The compiler's own form of what explain describes.
    std::shared_ptr<const driver::Executable> executable(const Argument* const* arguments, int argument_count,
                                                         SourceLocation where) const;
    /// From any thread: makes the running calls of this kernel and its copies leave their MH_ loops, and throw.
    void cancel() const;
    /// How many variants have been compiled, by this kernel and its copies.
    int compile_count() const;

private:
    const api::TracedKernel& traced_for(const std::vector<ImageType>& images, SourceLocation where) const;
    /// For a call with these arguments.
    runtime::Target target_for(const Argument* const* arguments, int argument_count, SourceLocation where) const;

    std::shared_ptr<api::KernelState> state_;
    Target target_;
    bool has_target_ = false;
};

}  // namespace mh
