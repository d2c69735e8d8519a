#include "minihalide/target.hpp"

#include "api/types.hpp"
#include "runtime/target.hpp"
#include "support/error.hpp"

namespace mh {

Target::Target(const std::string& name, SourceLocation where) : is_named_(true) {
    try {
        const runtime::Target target = runtime::parse_target(name);
        backend_ = static_cast<uint8_t>(target.backend);
        features_ = target.features;
    } catch (const Error& error) {
        fail(where, error.what());
    }
}

runtime::Target Target::resolved() const {
    return is_named_ ? runtime::Target{static_cast<runtime::Backend>(backend_), features_} : runtime::default_target();
}

std::string Target::to_string() const { return runtime::name_of(resolved()); }

int Target::natural_vector_size(Type type) const {
    api::require_valid(type, {});
    const runtime::Backend backend = resolved().backend;
    const int bytes = backend == runtime::Backend::Avx512 ? 64 : backend == runtime::Backend::Avx2 ? 32 : 16;
    return bytes / type.bytes();
}

bool Target::operator==(const Target& other) const { return resolved() == other.resolved(); }

Target get_jit_target_from_environment(SourceLocation where) {
    try {
        return Target(Target().to_string(), {});
    } catch (const Error& error) {
        fail(where, error.what());
    }
}

}  // namespace mh
