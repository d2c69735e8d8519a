// Running a call as generated C, which is compiled with every warning as an error.
#pragma once

#include <functional>
#include <optional>

#include "minihalide/callable.hpp"
#include "minihalide/dynamic_kernel.hpp"

namespace mh::test {

/// A function to generate, with the arguments of one call.
struct CCall {
    /// Writes STEM.c and STEM.h, for a function that is named `generated`.
    std::function<void(const std::string& stem, const Target&)> write;
    /// A buffer, or else a number, which is converted to the type that the header declares; or else its very word.
    struct Value {
        Buffer<> buffer;
        std::optional<Argument> number = {};
        int64_t word = 0;
    };
    std::vector<Value> values;
};

/// With what its parameters hold now.
CCall c_call(const Pipeline& pipeline, const std::vector<Buffer<>>& outputs);
/// For a Callable's arguments.
CCall c_call(const Pipeline& pipeline, const std::vector<PipelineArgument>& inputs,
             const std::vector<detail::CallArgument>& arguments);
CCall c_call(const DynamicKernel& kernel, const std::vector<Argument>& arguments,
             const std::vector<ImageView>& outputs);

/// Whether a name is that of one of the ways to compile C, such as "c" or "c-hexagon". as_c.cpp lists them.
bool is_c(const std::string& target);

/// The function, compiled in one of those ways. It throws if that fails.
class CFunction {
public:
    CFunction(const CCall& call, const std::string& way);
    /// Gives the function's result.
    int operator()(const CCall& call) const;
    /// Of a function of the library, if it runs in this process.
    void* address_of(const char* name) const;
    std::string assembly() const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

/// Compiles and calls it, and throws unless it gives 0.
void run_as_c(const CCall& call, const std::string& way);

}  // namespace mh::test
