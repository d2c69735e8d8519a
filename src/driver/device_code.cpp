#include "driver/device_code.hpp"

#include <cstring>

#include "driver/residents.hpp"
#include "runtime/scratch.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::driver {
namespace {

using runtime::DeviceCall;
using Kind = backend::opencl::Step::Kind;

// Every device takes this many rows of blocks at once.
constexpr int64_t kMostRows = 65535;
constexpr size_t kMostContexts = 4;

}  // namespace

class DeviceCode::Run {
public:
    Run(const DeviceCode& code, const int64_t* slots)
        : code_(code), arguments_(slots), slots_(code.slot_count_), owned_(code.slot_count_) {
        std::copy_n(slots, code.argument_slots_, slots_.begin());
        if (const DeviceCall* given = bit_cast<runtime::Call*>(slots[graph::kCallSlot])->device) call_ = *given;
        if (!call_.queue) call_.queue = runtime::Queue::of_device(code.device_);
        program_ = code.program_for(*call_.queue);
    }

    int run() {
        for (const Buffer& buffer : code_.buffers_) upload(buffer);
        const int status = run(code_.steps_);
        if (status != runtime::kOk) return status;
        for (const Buffer& buffer : code_.buffers_) {
            if (buffer.is_written && owned_[buffer.first_slot]) download(buffer);
        }
        runtime::cl::api().Flush(call_.queue->handle());
        return status;
    }

private:
    runtime::cl::Handle memory_at(int64_t address) const { return call_.memories[DeviceCall::place_of(address)]; }

    int64_t allocate(int slot, int64_t bytes) {
        owned_[slot] = call_.queue->allocate(bytes);
        return call_.address_of(owned_[slot].get());
    }

    void upload(const Buffer& buffer) {
        const BufferView view{*buffer.parameter, arguments_ + buffer.first_slot};
        if (DeviceCall::is_on_device(view.address())) return;
        const AddressRange range = checked_addresses(view, {});
        const int64_t start = allocate(buffer.first_slot, range.end - range.begin);
        slots_[buffer.first_slot] = range.empty() ? start : start + view.address() - range.begin;
        if (buffer.is_read)
            call_.queue->write(memory_at(start), 0, range.end - range.begin, bit_cast<void*>(range.begin));
    }

    // The gaps between an output's elements are not ours to write.
    void download(const Buffer& buffer) {
        const BufferView view{*buffer.parameter, arguments_ + buffer.first_slot};
        const AddressRange range = checked_addresses(view, {});
        int64_t bytes = view.element_bytes();
        for (int d = 0; d < view.dimensions(); ++d) bytes *= view.extent(d);
        void* memory = owned_[buffer.first_slot].get();
        if (bytes == range.end - range.begin) return call_.queue->read(memory, 0, bytes, bit_cast<void*>(range.begin));
        const std::shared_ptr<void> mapped = call_.queue->map(memory);
        std::vector<int64_t> fields(view.slots, view.slots + graph::slot_count(view.parameter));
        fields[0] += bit_cast<int64_t>(mapped.get()) - range.begin;
        copy_region({view.parameter, fields.data()}, view, view.region());
    }

    // The values are the grid's columns and rows, the addresses, and the other words.
    void launch(int number, int64_t* values, size_t count) {
        const Kernel& kernel = code_.kernels_[number];
        const int64_t columns = values[0], rows = values[1];
        int64_t* words = values + 1;
        std::vector<runtime::cl::Handle> memories;
        for (size_t i = 1; i <= kernel.buffers; ++i) {
            memories.push_back(memory_at(words[i]));
            words[i] = DeviceCall::offset_of(words[i]);
        }
        const size_t bytes = (count - 1) * sizeof(int64_t);
        for (words[0] = 0; columns > 0 && words[0] < rows; words[0] += kMostRows) {
            const runtime::DeviceProgram::Grid grid{kernel.threads, static_cast<size_t>(columns),
                                                    static_cast<size_t>(std::min(rows - words[0], kMostRows))};
            const runtime::Queue::Memory many = kernel.has_words_in_memory ? call_.queue->allocate(bytes) : nullptr;
            const runtime::cl::Handle handle = many.get();
            if (many) call_.queue->write(handle, 0, bytes, words);
            program_->launch(*call_.queue, number, grid, memories, many ? static_cast<const void*>(&handle) : words,
                             many ? sizeof handle : bytes);
        }
    }

    int run_on_host(const HostCode& code, const std::vector<int64_t>& address_slots) {
        std::vector<int64_t> slots = slots_;
        std::vector<std::shared_ptr<void>> mapped(call_.memories.size());
        for (const int64_t slot : address_slots) {
            std::shared_ptr<void>& start = mapped[DeviceCall::place_of(slots[slot])];
            if (!start) start = call_.queue->map(memory_at(slots[slot]));
            slots[slot] = bit_cast<int64_t>(start.get()) + DeviceCall::offset_of(slots[slot]);
        }
        const int status = code.run(slots.data());
        return bit_cast<runtime::Call*>(slots[graph::kCallSlot])->stopped != 0 ? runtime::kStopped : status;
    }

    int run(const std::vector<Step>& steps) {
        int status = runtime::kOk;
        std::vector<int64_t> values;
        for (auto step = steps.begin(); step != steps.end() && status == runtime::kOk; ++step) {
            values.resize(step->values.size());
            step->values.evaluate(slots_.data(), values.data());
            switch (step->kind) {
                case Kind::For:
                    for (int64_t& i = slots_[step->slot] = values[0]; i < values[1] && status == runtime::kOk; ++i)
                        status = run(step->body);
                    break;
                case Kind::If: status = values[0] != 0 ? run(step->body) : status; break;
                case Kind::Allocate:
                    // With the slack that vector code on the host may read.
                    slots_[step->slot] =
                        allocate(step->slot, values[0] + 2 * runtime::kScratchSlack) + runtime::kScratchSlack;
                    break;
                case Kind::Free: owned_[step->slot] = nullptr; break;
                case Kind::Fail: return static_cast<int>(values[0]);
                case Kind::Launch: launch(step->slot, values.data(), values.size()); break;
                case Kind::OnHost: status = run_on_host(*code_.host_code_[step->slot], values); break;
            }
        }
        return status;
    }

    const DeviceCode& code_;
    const int64_t* const arguments_;
    std::vector<int64_t> slots_;
    /// By the slot of its address.
    std::vector<runtime::Queue::Memory> owned_;
    DeviceCall call_;
    std::shared_ptr<runtime::DeviceProgram> program_;
};

DeviceCode::DeviceCode(std::shared_ptr<const Compilation> compilation, const Variant& variant, int depth)
    : device_(variant.target.device), slot_count_(compilation->steps.slot_count), source_(compilation->steps.source()) {
    const graph::Pipeline& pipeline = compilation->pipeline.source;
    for (size_t i = 0; i < pipeline.arguments.size(); ++i) {
        Buffer buffer{pipeline.arguments[i], argument_slots_,
                      !compilation->lowered.required[i].empty() || pipeline.arguments[i]->dimensions == 0, false};
        argument_slots_ += graph::slot_count(*buffer.parameter);
        for (const graph::Output& output : pipeline.outputs) {
            if (std::count(output.buffers.begin(), output.buffers.end(), buffer.parameter) == 0) continue;
            std::tie(buffer.is_read, buffer.is_written) = std::pair(keeps_contents(*output.function), true);
        }
        if (buffer.parameter->is_buffer && (buffer.is_read || buffer.is_written)) buffers_.push_back(buffer);
    }
    for (const backend::opencl::Kernel& kernel : compilation->steps.kernels)
        kernels_.push_back({kernel.addresses.size(), static_cast<size_t>(kernel.threads), kernel.has_words_in_memory});
    steps_ = prepare(compilation->steps.body, compilation, variant, depth);
}

std::vector<DeviceCode::Step> DeviceCode::prepare(const std::vector<backend::opencl::Step>& steps,
                                                  const std::shared_ptr<const Compilation>& compilation,
                                                  const Variant& variant, int depth) {
    std::vector<Step> prepared;
    for (const backend::opencl::Step& step : steps) {
        std::vector<ir::Expr> values = step.values;
        int slot = step.slot;
        if (step.kind == Kind::Launch) {
            const backend::opencl::Kernel& kernel = compilation->steps.kernels[slot];
            values = {kernel.columns, kernel.rows};
            values.insert(values.end(), kernel.addresses.begin(), kernel.addresses.end());
            values.insert(values.end(), kernel.words.begin(), kernel.words.end());
        } else if (step.kind == Kind::OnHost) {
            slot = static_cast<int>(host_code_.size());
            ir::LoopNest nest{step.statements, compilation->lowered.nest.buffers};
            const backend::MachineCode code = machine_code_for(nest, variant, false).code;
            host_code_.push_back(std::make_unique<HostCode>(code, std::move(nest), compilation, variant.target, depth));
        }
        prepared.push_back({step.kind, slot, interp::Tape(values), prepare(step.body, compilation, variant, depth)});
    }
    return prepared;
}

std::shared_ptr<runtime::DeviceProgram> DeviceCode::program_for(const runtime::Queue& queue) const {
    if (kernels_.empty()) return nullptr;
    const std::lock_guard<std::mutex> lock(mutex_);
    for (const std::shared_ptr<runtime::DeviceProgram>& program : programs_) {
        if (program->serves(queue)) return program;
    }
    if (programs_.size() == kMostContexts) programs_.erase(programs_.begin());
    return programs_.emplace_back(std::make_shared<runtime::DeviceProgram>(queue, source_, kernels_.size()));
}

int DeviceCode::run(const int64_t* slots) const { return Run(*this, slots).run(); }

}  // namespace mh::driver
