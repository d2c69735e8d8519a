// A pipeline that runs on an OpenCL device: its kernels, and the host's part in starting them.
#pragma once

#include <memory>

#include "backend/opencl/steps.hpp"
#include "driver/host_code.hpp"
#include "interp/tape.hpp"
#include "runtime/device_program.hpp"

namespace mh::driver {

class DeviceCode {
public:
    /// The kernels are built by the first call on each context.
    DeviceCode(std::shared_ptr<const Compilation> compilation, const Variant& variant, int depth);

    /// As Executable::run. Arrays on the host are copied over and back, and the call then waits for the device.
    int run(const int64_t* slots) const;

private:
    struct Step {
        backend::opencl::Step::Kind kind;
        int slot;
        interp::Tape values;
        std::vector<Step> body;
    };
    struct Kernel {
        size_t buffers;
        size_t threads;
        bool has_words_in_memory;
    };
    struct Buffer {
        graph::ParameterPtr parameter;
        int first_slot;
        bool is_read, is_written;
    };
    class Run;

    std::vector<Step> prepare(const std::vector<backend::opencl::Step>& steps,
                              const std::shared_ptr<const Compilation>& compilation, const Variant& variant, int depth);
    std::shared_ptr<runtime::DeviceProgram> program_for(const runtime::Queue& queue) const;

    int device_, argument_slots_ = graph::kFirstArgumentSlot, slot_count_;
    std::string source_;
    std::vector<Buffer> buffers_;
    std::vector<Kernel> kernels_;
    std::vector<std::unique_ptr<HostCode>> host_code_;
    std::vector<Step> steps_;
    mutable std::mutex mutex_;
    mutable std::vector<std::shared_ptr<runtime::DeviceProgram>> programs_;
};

}  // namespace mh::driver
