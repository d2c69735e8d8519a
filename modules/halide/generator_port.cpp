// The inputs and outputs of Generators.
#include <algorithm>
#include <sstream>

#include "halide/generator.hpp"

namespace mh::detail {
namespace {

std::string to_text(const std::vector<Type>& types) {
    std::string text;
    for (const Type type : types) text += (text.empty() ? "" : ",") + type.name();
    return text;
}

/// -1 unless the text is a small count.
int parse_count(const std::string& text) {
    constexpr uint64_t kMost = 1 << 16;
    uint64_t count = 0;
    return parse_option(text, count) || count > kMost ? -1 : static_cast<int>(count);
}

}  // namespace

void Port::bind_port(const Binding& /*binding*/) {}
void Port::close_port(std::vector<Func>& /*outputs*/) {}

void Port::set_option(const std::string& suffix, const std::string& text) {
    require_changeable();
    Signature given;
    if (suffix == ".type") {
        std::istringstream names(text + ",");
        for (std::string name; std::getline(names, name, ',');) {
            if (const char* expected = parse_option(name, given.types.emplace_back())) {
                reject(std::string("needs ") + expected + ", but it was given '" + text + "'.");
            }
        }
    } else if (suffix == ".dim") {
        given.dimensions = parse_count(text);
        if (given.dimensions < 0) reject("needs a number of dimensions, but it was given '" + text + "'.");
    } else {
        reject("cannot be set as '" + member_name() + suffix +
               "'. It has a '.type', a '.dim' and, if it is an array, a '.size'.");
    }
    narrow_signature(given);
}

void Port::narrow_signature(const Signature& given) {
    Signature narrowed = signature_;
    if (narrowed.types.empty()) narrowed.types = given.types;
    if (narrowed.dimensions == AnyDims) narrowed.dimensions = given.dimensions;
    if (!given.types.empty() && given.types != narrowed.types) {
        reject("is declared as " + to_text(narrowed.types) + ", but it was given " + to_text(given.types) +
               ". Cast the value, or change the declaration.");
    }
    if (given.dimensions != AnyDims && given.dimensions != narrowed.dimensions) {
        reject("is declared with " + std::to_string(narrowed.dimensions) + " dimensions, but it was given " +
               std::to_string(given.dimensions) + ".");
    }
    const bool was_complete = signature_.is_complete();
    signature_ = std::move(narrowed);
    if (!was_complete && signature_.is_complete()) on_complete_signature();
}

void Port::require_complete_signature() const {
    if (signature_.types.empty()) reject("has no type. Declare one, or set '" + member_name() + ".type'.");
    if (signature_.dimensions == AnyDims) reject("has no rank. Declare one, or set '" + member_name() + ".dim'.");
    if (signature_.types.size() > 1) reject("needs one type, but it was given " + to_text(signature_.types) + ".");
}

size_t PortArrayBase::size() const {
    if (!has_size_) {
        reject("is an array without a size. Declare one, set '" + member_name() + ".size' or call resize().");
    }
    return ports_.size();
}

void PortArrayBase::resize(size_t size) {
    if (has_size_ && size != ports_.size()) {
        reject("is an array of " + std::to_string(ports_.size()) + ", so it cannot have " + std::to_string(size) +
               " elements.");
    }
    has_size_ = true;
    while (ports_.size() < size) {
        Port& element = add_element(member_name() + "_" + std::to_string(ports_.size()));
        ports_.push_back(&element);
        for (const auto& [suffix, text] : options_) element.set_option(suffix, text);
    }
}

size_t PortArrayBase::checked_index(size_t index) const {
    if (index >= size()) {
        reject("is an array of " + std::to_string(size()) + ", so there is no element " + std::to_string(index) + ".");
    }
    return index;
}

void PortArrayBase::bind_port(const Binding& binding) {
    if (!binding.elements) reject("is an array, so apply() needs a std::vector for it.");
    resize(binding.elements->size());
    for (size_t i = 0; i < size(); ++i) ports_[i]->bind_port((*binding.elements)[i]);
}

void PortArrayBase::open_port(std::vector<PipelineArgument>& arguments) {
    // generate() may be the one to size an array of outputs.
    if (!is_input_port()) return;
    for (size_t i = 0; i < size(); ++i) ports_[i]->open_port(arguments);
}

void PortArrayBase::close_port(std::vector<Func>& outputs) {
    for (size_t i = 0; i < size(); ++i) ports_[i]->close_port(outputs);
}

void PortArrayBase::set_option(const std::string& suffix, const std::string& text) {
    if (suffix == ".size") {
        require_changeable();
        if (parse_count(text) < 0) reject("needs a number of elements, but it was given '" + text + "'.");
        return resize(parse_count(text));
    }
    Port::set_option(suffix, text);
    options_.emplace_back(suffix, text);
    for (Port* element : ports_) element->set_option(suffix, text);
}

ScalarInput::ScalarInput(const std::string& name, const Signature& declared) : Port(true, name) {
    narrow_signature({declared.types, 0});
}

void ScalarInput::on_complete_signature() {
    require_complete_signature();
    value_ = param_.emplace(signature().types[0], member_name(), SourceLocation());
}

Type ScalarInput::type() const { return operator const Expr&().type(); }

ScalarInput::operator const Expr&() const {
    require_complete_signature();
    return value_;
}

void ScalarInput::bind_port(const Binding& binding) {
    if (!binding.value.defined()) reject("is a scalar, so apply() needs a number or an Expr for it.");
    const Expr value = binding.is_number && param_ ? cast(type(), binding.value) : binding.value;
    narrow_signature(value.type());
    value_ = value;
    param_.reset();
}

void ScalarInput::open_port(std::vector<PipelineArgument>& arguments) {
    require_complete_signature();
    if (param_) arguments.emplace_back(*param_);
}

BufferInput::BufferInput(const std::string& name, const Signature& of_type, const Signature& declared)
    : Port(true, name) {
    narrow_signature(of_type);
    narrow_signature(declared);
}

void BufferInput::on_complete_signature() {
    require_complete_signature();
    ImageParam::operator=(ImageParam(signature().types[0], signature().dimensions, member_name(), {}));
}

void BufferInput::bind_port(const Binding& binding) {
    if (binding.image.defined()) {
        narrow_signature({binding.image.type(), binding.image.dimensions()});
        ImageParam::operator=(binding.image);
    } else if (binding.buffer.defined()) {
        narrow_signature({binding.buffer.type(), binding.buffer.dimensions()});
        set(binding.buffer);
    } else {
        reject(
            "is a buffer, so apply() needs a Buffer or an ImageParam for it. To pass a Func, declare an Input<Func>.");
    }
    is_bound_ = true;
}

void BufferInput::open_port(std::vector<PipelineArgument>& arguments) {
    require_complete_signature();
    if (!is_bound_) arguments.emplace_back(static_cast<const ImageParam&>(*this));
}

FuncInput::FuncInput(const std::string& name, const Signature& declared) : Port(true, name) {
    narrow_signature(declared);
}

void FuncInput::bind_port(const Binding& binding) {
    std::optional<Func> given = binding.func;
    if (binding.image.defined()) given = binding.image.operator Func();
    if (binding.buffer.defined()) given = Func(binding.buffer);
    if (!given || !given->defined()) reject("is a Func, so apply() needs a Func with a definition for it.");
    narrow_signature({given->types(), given->dimensions()});
    Func::operator=(*given);
}

void FuncInput::open_port(std::vector<PipelineArgument>& arguments) {
    if (defined()) return;
    require_complete_signature();
    const ImageParam image(signature().types[0], signature().dimensions, member_name(), {});
    Func::operator=(image.operator Func());
    arguments.emplace_back(image);
}

FuncOutput::FuncOutput(const std::string& name, const Signature& of_type, const Signature& declared)
    : Func(of_type.types.empty() ? declared.types : of_type.types, std::max(of_type.dimensions, declared.dimensions),
           name, {}),
      Port(false, name) {
    narrow_signature(of_type);
    narrow_signature(declared);
}

void FuncOutput::set_option(const std::string& suffix, const std::string& text) {
    Port::set_option(suffix, text);
    Func::operator=(Func(signature().types, signature().dimensions, member_name(), {}));
}

FuncOutput& FuncOutput::operator=(const Func& func) {
    if (defined()) reject("has a definition already, so no other Func can be assigned to it.");
    if (!func.defined()) reject("was assigned '" + func.name() + "', which has no definition. Define that first.");
    narrow_signature({func.types(), func.dimensions()});
    Func::operator=(func);
    return *this;
}

void FuncOutput::open_port(std::vector<PipelineArgument>& /*arguments*/) {}

void FuncOutput::close_port(std::vector<Func>& outputs) {
    if (!defined()) reject("has no definition. Define every output in generate().");
    outputs.push_back(*this);
}

}  // namespace mh::detail
