// Generators by name.
#include <mutex>

#include "halide/generator.hpp"

namespace mh {
namespace {

struct Registry {
    std::mutex mutex;
    std::multimap<std::string, detail::GeneratorFactory> factories;
};

Registry& registry() {
    static Registry instance;
    return instance;
}

detail::GeneratorFactory factory_of(const std::string& name) {
    const std::lock_guard lock(registry().mutex);
    const auto& factories = registry().factories;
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
    const std::lock_guard lock(registry().mutex);
    registry().factories.emplace(name, std::move(factory));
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
