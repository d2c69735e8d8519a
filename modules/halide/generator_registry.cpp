// Generators by name.
#include "halide/generator.hpp"
#include "minihalide/exclusive.hpp"

namespace mh {
namespace {

using Factories = std::multimap<std::string, detail::GeneratorFactory>;

/// It is used under run_exclusively.
Factories& registry() {
    static auto& factories = *new Factories;
    return factories;
}

detail::GeneratorFactory factory_of(const std::string& name) {
    Factories factories;
    detail::run_exclusively([&] { factories = registry(); });
    if (factories.count(name) == 1) return factories.find(name)->second;
    if (factories.count(name) > 1)
        throw Error("several Generators are registered as '" + name + "'. Rename all but one.");
    std::string names;
    for (const auto& entry : factories) names += (names.empty() ? ", or use one of " : ", ") + entry.first;
    throw Error("no Generator is registered as '" + name + "'. Link the file with its HALIDE_REGISTER_GENERATOR" +
                names + ".");
}

}  // namespace

bool detail::register_generator(const std::string& name, GeneratorFactory factory) {
    run_exclusively([&] { registry().emplace(name, std::move(factory)); });
    return true;
}

bool detail::register_generator_alias(const std::string& alias, const std::string& name, GeneratorParamsMap values) {
    return register_generator(alias, [name, values = std::move(values)](const GeneratorContext& context) {
        std::unique_ptr<GeneratorBase> generator = factory_of(name)(context);
        generator->set_generatorparam_values(values);
        return generator;
    });
}

std::unique_ptr<detail::GeneratorBase> detail::create_generator(const std::string& name,
                                                                const GeneratorContext& context) {
    return factory_of(name)(context);
}

Callable create_callable_from_generator(const GeneratorContext& context, const std::string& name,
                                        const GeneratorParamsMap& values) {
    const std::unique_ptr<detail::GeneratorBase> generator = factory_of(name)(context);
    generator->set_generatorparam_values(values);
    return generator->compile_to_callable();
}

}  // namespace mh
