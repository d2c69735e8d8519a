// The life of a Generator: its members enlist, then it is configured, generated and scheduled.
#include "halide/generator.hpp"

#include <algorithm>
#include <cctype>

#include "minihalide/exclusive.hpp"

namespace mh::detail {
namespace {

/// The Generators that exist, oldest first. It is used under run_exclusively, and outlasts those in static variables.
std::vector<GeneratorBase*>& living() {
    static auto& all = *new std::vector<GeneratorBase*>;
    return all;
}

bool is_identifier(const std::string& name) {
    const auto is_allowed = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) &&
           std::all_of(name.begin(), name.end(), is_allowed);
}

}  // namespace

GeneratorMember::GeneratorMember(const char* role, std::string name) : role_(role), name_(std::move(name)) {
    if (!is_identifier(name_)) reject("needs another name: a letter, then letters, digits and underscores.");
    GeneratorBase::enlist(*this);
}

GeneratorMember::~GeneratorMember() = default;

void GeneratorMember::reject(const std::string& problem) const {
    throw Error(std::string("the ") + role_ + " '" + name_ + "' " + problem);
}

void GeneratorMember::require_changeable() const {
    if (generator_ && generator_->phase_ >= GeneratorBase::Phase::Generating) {
        reject("cannot change once generate() has begun. Set it before the Generator is applied or compiled.");
    }
}

GeneratorBase::GeneratorBase(const void* object, size_t size)
    : object_begin_(static_cast<const char*>(object)), object_end_(object_begin_ + size) {
    run_exclusively([&] { living().push_back(this); });
}

GeneratorBase::~GeneratorBase() {
    run_exclusively([&] { living().erase(std::find(living().begin(), living().end(), this)); });
}

void GeneratorBase::enlist(GeneratorMember& member) {
    const auto holds_it = [&, is_before = std::less<const void*>()](const GeneratorBase* generator) {
        return !is_before(&member, generator->object_begin_) && is_before(&member, generator->object_end_);
    };
    run_exclusively([&] {
        // Newest first, since one Generator may be a member of another.
        const auto owner = std::find_if(living().rbegin(), living().rend(), holds_it);
        if (owner != living().rend()) (*owner)->add_member(member);
    });
}

void GeneratorBase::add_member(GeneratorMember& member) {
    for (const GeneratorMember* other : members_) {
        if (other->name_ == member.name_)
            member.reject("has the name of an earlier member of its Generator. Rename one.");
    }
    members_.push_back(&member);
    member.generator_ = this;
}

Port* GeneratorBase::adopt(std::unique_ptr<Port> port) {
    if (phase_ != Phase::Configuring) port->reject("can be added only in configure().");
    add_member(*port);
    return added_ports_.emplace_back(std::move(port)).get();
}

std::vector<Port*> GeneratorBase::declared_ports() const {
    std::vector<Port*> ports;
    for (GeneratorMember* member : members_) {
        if (auto* port = dynamic_cast<Port*>(member)) ports.push_back(port);
    }
    return ports;
}

void GeneratorBase::set_generatorparam_value(const std::string& name, const std::string& text) {
    const std::string stem = name.substr(0, name.find('.'));
    std::string names;
    for (GeneratorMember* member : members_) {
        if (member->name_ == stem) return member->set_option(name.substr(stem.size()), text);
        names += (names.empty() ? " Its members are " : ", ") + member->name_;
    }
    throw Error("this Generator has nothing named '" + stem + "' to set." + names + (names.empty() ? "" : "."));
}

void GeneratorBase::set_generatorparam_values(const GeneratorParamsMap& values) {
    for (const auto& [name, text] : values) set_generatorparam_value(name, text);
}

void GeneratorBase::ensure_configured() {
    if (phase_ > Phase::Configured) {
        throw Error("this Generator has already run generate(), which it does once. Create another.");
    }
    if (phase_ == Phase::Configured) return;
    phase_ = Phase::Configuring;
    call_configure();
    phase_ = Phase::Configured;
}

void GeneratorBase::bind_inputs(const std::vector<Binding>& bindings) {
    ensure_configured();
    std::vector<Port*> inputs;
    for (Port* port : declared_ports()) {
        if (port->is_input_port()) inputs.push_back(port);
    }
    if (bindings.size() != inputs.size()) {
        throw Error("apply() needs one value for each of the Generator's " + std::to_string(inputs.size()) +
                    " inputs, but it was given " + std::to_string(bindings.size()) + ".");
    }
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i]->bind_port(bindings[i]);
    get_pipeline();
}

Pipeline GeneratorBase::get_pipeline() {
    if (pipeline_.defined()) return pipeline_;
    ensure_configured();
    const std::vector<Port*> ports = declared_ports();
    std::vector<PipelineArgument> arguments;
    for (Port* port : ports) port->open_port(arguments);
    arguments_ = std::move(arguments);

    phase_ = Phase::Generating;
    call_generate();
    std::vector<Func> outputs;
    for (Port* port : ports) port->close_port(outputs);
    if (outputs.empty())
        throw Error("this Generator has no outputs. Declare an Output member, and define it in generate().");
    // schedule() may ask for it.
    pipeline_ = Pipeline(outputs, {});
    call_schedule();
    for (const auto& add_to : requirements_) add_to(pipeline_);
    return pipeline_;
}

Callable GeneratorBase::compile_to_callable() {
    Pipeline pipeline = get_pipeline();
    return pipeline.compile_to_callable(arguments_, get_target());
}

}  // namespace mh::detail
