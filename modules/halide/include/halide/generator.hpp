// Generators: classes that declare a pipeline's parameters, inputs and outputs, and then define it.
#pragma once

#include <functional>
#include <memory>
#include <tuple>

#include "halide/generator_input.hpp"
#include "halide/generator_output.hpp"
#include "halide/generator_param.hpp"

namespace mh {

/// Values by name, as text: those of GeneratorParams, and "name.type", "name.dim" or "name.size" of inputs and outputs.
using GeneratorParamsMap = std::map<std::string, std::string>;

/// What a Generator is created for.
class GeneratorContext {
public:
    GeneratorContext() = default;
    explicit GeneratorContext(const Target& target) : target_(target) {}

    /// What to compile for.
    const Target& target() const { return target_; }
    /// The same for another Target.
    GeneratorContext with_target(const Target& target) const { return GeneratorContext(target); }

    /// A new Generator, whose GeneratorParams can still be set.
    template <typename T>
    std::unique_ptr<T> create() const {
        return T::create(*this);
    }
    /// A new Generator that has been applied to these inputs.
    template <typename T, typename... Inputs>
    std::unique_ptr<T> apply(const Inputs&... inputs) const {
        std::unique_ptr<T> generator = create<T>();
        generator->apply(inputs...);
        return generator;
    }

private:
    Target target_;
};

namespace detail {

/// The names that a Generator's body may use without "Halide::".
class GeneratorNames {
protected:
    using Expr = mh::Expr;
    using Func = mh::Func;
    using GeneratorContext = mh::GeneratorContext;
    using ImageParam = mh::ImageParam;
    using LoopLevel = mh::LoopLevel;
    using MemoryType = mh::MemoryType;
    using Partition = mh::Partition;
    using Pipeline = mh::Pipeline;
    using PrefetchBoundStrategy = mh::PrefetchBoundStrategy;
    using RDom = mh::RDom;
    using RVar = mh::RVar;
    using TailStrategy = mh::TailStrategy;
    using Target = mh::Target;
    using Tuple = mh::Tuple;
    using Type = mh::Type;
    using Var = mh::Var;
    template <typename T = void, int Dims = AnyDims>
    using Buffer = mh::Buffer<T, Dims>;
    template <typename T = void>
    using Param = mh::Param<T>;
    template <typename T>
    using GeneratorParam = mh::GeneratorParam<T>;
    template <typename T>
    using Input = GeneratorInput<T>;
    template <typename T>
    using Output = GeneratorOutput<T>;

    template <typename T>
    static Expr cast(const Expr& value, SourceLocation where = SourceLocation::here()) {
        return mh::cast<T>(value, where);
    }
    static Expr cast(Type type, const Expr& value, SourceLocation where = SourceLocation::here()) {
        return mh::cast(type, value, where);
    }
    static Type Bool(int lanes = 1) { return mh::Bool(lanes); }
    static Type Int(int bits, int lanes = 1) { return mh::Int(bits, lanes); }
    static Type UInt(int bits, int lanes = 1) { return mh::UInt(bits, lanes); }
    static Type Float(int bits, int lanes = 1) { return mh::Float(bits, lanes); }
};

/// A Generator, whatever its class.
class MH_API GeneratorBase : public GeneratorNames {
public:
    GeneratorBase(const GeneratorBase&) = delete;
    GeneratorBase& operator=(const GeneratorBase&) = delete;
    virtual ~GeneratorBase();

    /// What it was created for.
    GeneratorContext context() const { return context_; }
    Target get_target() const { return context_.target(); }
    /// How many values of a type fill one vector register of that Target.
    int natural_vector_size(Type type) const { return get_target().natural_vector_size(type); }
    template <typename T>
    int natural_vector_size() const {
        return natural_vector_size(type_of<T>());
    }
    /// Always false, so that a Generator applies its own schedule.
    bool using_autoscheduler() const { return false; }

    /// Sets one of the values of a GeneratorParamsMap, or all of them. Throws for an unknown name or a bad value.
    void set_generatorparam_value(const std::string& name, const std::string& text);
    void set_generatorparam_values(const GeneratorParamsMap& values);

    /// Defines and schedules the outputs in terms of these values, one for each input in order.
    template <typename... Inputs>
    void apply(const Inputs&... inputs) {
        bind_inputs({Binding(inputs)...});
    }
    /// The outputs in order. Generates and schedules them if that is still to do.
    Pipeline get_pipeline();
    /// Runs that Pipeline, with the same arguments as Pipeline::realize.
    Realization realize(const std::vector<int32_t>& sizes = {}) { return get_pipeline().realize(sizes, get_target()); }
    void realize(const RealizationArg& outputs) { get_pipeline().realize(outputs, get_target()); }
    /// Compiles it into a function of the inputs and then the outputs, in the order of their declaration.
    Callable compile_to_callable();
    /// Those inputs, for Pipeline::compile_to_c. They are known once get_pipeline has run.
    const std::vector<PipelineArgument>& input_arguments() const { return arguments_; }

    /// A new Generator to use inside this one.
    template <typename T>
    std::unique_ptr<T> create() const {
        return context_.create<T>();
    }
    /// The same, applied to these inputs.
    template <typename T, typename... Inputs>
    std::unique_ptr<T> apply(const Inputs&... inputs) const {
        return context_.apply<T>(inputs...);
    }

protected:
    /// Members that are constructed within these bytes become its own.
    GeneratorBase(const void* object, size_t size);
    void set_context(const GeneratorContext& context) { context_ = context; }

    /// Makes every call check a condition on the inputs first, as Pipeline::add_requirement does.
    template <typename... Parts>
    void add_requirement(const Operand& condition, const Parts&... message) {
        requirements_.emplace_back([test = condition.expr(), where = condition.where,
                                    parts = std::tuple<RequirementPart<Parts>...>(message...)](Pipeline& pipeline) {
            std::apply([&](const auto&... part) { pipeline.add_requirement({test, where}, part...); }, parts);
        });
    }

    /// In configure(), declares one more input or output, with the arguments of its constructor.
    template <typename T, typename... Rest>
    Input<T>* add_input(const std::string& name, const Rest&... rest) {
        return static_cast<Input<T>*>(adopt(std::make_unique<Input<T>>(name, rest...)));
    }
    template <typename T, typename... Rest>
    Output<T>* add_output(const std::string& name, const Rest&... rest) {
        return static_cast<Output<T>*>(adopt(std::make_unique<Output<T>>(name, rest...)));
    }

private:
    friend class GeneratorMember;
    template <typename T>
    using RequirementPart = std::conditional_t<std::is_convertible_v<const T&, std::string>, std::string, Expr>;
    enum class Phase : uint8_t { Created, Configuring, Configured, Generating };

    virtual void call_configure() = 0;
    virtual void call_generate() = 0;
    virtual void call_schedule() = 0;

    static void enlist(GeneratorMember& member);
    void add_member(GeneratorMember& member);
    Port* adopt(std::unique_ptr<Port> port);
    std::vector<Port*> declared_ports() const;
    void ensure_configured();
    void bind_inputs(const std::vector<Binding>& bindings);

    const char *object_begin_, *object_end_;
    GeneratorContext context_;
    Phase phase_ = Phase::Created;
    std::vector<GeneratorMember*> members_;
    std::vector<std::unique_ptr<Port>> added_ports_;
    std::vector<PipelineArgument> arguments_;
    std::vector<std::function<void(Pipeline&)>> requirements_;
    Pipeline pipeline_;
};

using GeneratorFactory = std::function<std::unique_ptr<GeneratorBase>(const GeneratorContext&)>;

/// Each returns true, to initialise a variable with. A name that is used twice is reported when it is asked for.
MH_API bool register_generator(const std::string& name, GeneratorFactory factory);
MH_API bool register_generator_alias(const std::string& alias, const std::string& name, GeneratorParamsMap values);
/// Throws unless exactly one is registered under that name.
MH_API std::unique_ptr<GeneratorBase> create_generator(const std::string& name, const GeneratorContext& context);

template <typename T, typename = void>
inline constexpr bool kHasConfigure = false;
template <typename T>
inline constexpr bool kHasConfigure<T, std::void_t<decltype(std::declval<T&>().configure())>> = true;
template <typename T, typename = void>
inline constexpr bool kHasSchedule = false;
template <typename T>
inline constexpr bool kHasSchedule<T, std::void_t<decltype(std::declval<T&>().schedule())>> = true;

}  // namespace detail

/// The base of a Generator T, which has a public generate(), and may have a public configure() and schedule().
template <typename T>
class Generator : public detail::GeneratorBase {
public:
    /// A new T.
    static std::unique_ptr<T> create(const GeneratorContext& context) {
        auto generator = std::make_unique<T>();
        generator->set_context(context);
        return generator;
    }
    using GeneratorBase::create;

protected:
    // There is no T yet, but only its address is taken.
    __attribute__((no_sanitize("vptr"))) Generator() : GeneratorBase(static_cast<T*>(this), sizeof(T)) {}

private:
    void call_configure() override {
        if constexpr (detail::kHasConfigure<T>) static_cast<T*>(this)->configure();
    }
    void call_generate() override { static_cast<T*>(this)->generate(); }
    void call_schedule() override {
        if constexpr (detail::kHasSchedule<T>) static_cast<T*>(this)->schedule();
    }
};

/// Compiles the Generator that was registered under a name into a function of its inputs and then its outputs.
MH_API Callable create_callable_from_generator(const GeneratorContext& context, const std::string& name,
                                               const GeneratorParamsMap& values = {});
inline Callable create_callable_from_generator(const Target& target, const std::string& name,
                                               const GeneratorParamsMap& values = {}) {
    return create_callable_from_generator(GeneratorContext(target), name, values);
}

/// The main function of Halide::Generator, which writes a registered Generator as C. docs/aot.md lists its options.
MH_API int generate_filter_main(int argc, char** argv);

}  // namespace mh

/// HALIDE_REGISTER_GENERATOR(Class, name) makes a Generator known by that name. A third argument is ignored.
#define HALIDE_REGISTER_GENERATOR(...) MH_REGISTER_GENERATOR(__VA_ARGS__, unused)
#define MH_REGISTER_GENERATOR(Class, name, ...)                                                 \
    [[maybe_unused]] static const bool mh_registered_##name = ::mh::detail::register_generator( \
        #name, [](const ::mh::GeneratorContext& context) { return context.create<Class>(); });

/// Another name for a registered Generator, with a GeneratorParamsMap of other defaults.
#define HALIDE_REGISTER_GENERATOR_ALIAS(alias, name, ...)      \
    [[maybe_unused]] static const bool mh_registered_##alias = \
        ::mh::detail::register_generator_alias(#alias, #name, __VA_ARGS__);
