// The functions of HalideRuntime.h.
#include <cstdio>

#include "HalideRuntime.h"
#include "halide/utilities.hpp"

namespace {

mh::JITHandlers handlers_of(void* context) {
    return context ? static_cast<mh::JITUserContext*>(context)->handlers : mh::JITHandlers();
}

halide_buffer_t* checked(halide_buffer_t* buffer) {
    if (!buffer) throw mh::RuntimeError("a device function is given a null halide_buffer_t. Pass a real one.");
    return buffer;
}

const halide_device_interface_t* opencl() { return mh::DeviceInterface::opencl(); }

}  // namespace

// Programs may replace these two with their own.
[[gnu::weak]] void halide_error(void* context, const char* message) {
    const auto handler = handlers_of(context).custom_error;
    if (!handler) throw mh::RuntimeError(message);
    handler(static_cast<mh::JITUserContext*>(context), message);
}

[[gnu::weak]] void halide_print(void* context, const char* text) {
    const auto handler = handlers_of(context).custom_print;
    handler ? handler(static_cast<mh::JITUserContext*>(context), text) : void(std::fputs(text, stderr));
}

int halide_copy_to_host(void* context, halide_buffer_t* buffer) {
    return opencl()->copy_to_host(context, checked(buffer));
}

int halide_copy_to_device(void* context, halide_buffer_t* buffer, const halide_device_interface_t* device) {
    return opencl()->copy_to_device(context, checked(buffer), device ? device : checked(buffer)->device_interface);
}

int halide_device_sync(void* context, halide_buffer_t* buffer) {
    return opencl()->device_sync(context, checked(buffer));
}

int halide_device_malloc(void* context, halide_buffer_t* buffer, const halide_device_interface_t* device) {
    return opencl()->device_malloc(context, checked(buffer), device);
}

int halide_device_free(void* context, halide_buffer_t* buffer) {
    return opencl()->device_free(context, checked(buffer));
}
void halide_device_release(void* /*context*/, const halide_device_interface_t* /*device*/) {}

int halide_get_num_threads() { return mh::num_threads(); }

int halide_set_num_threads(int count) {
    const int before = mh::num_threads();
    mh::set_num_threads(count, {});
    return before;
}

const halide_device_interface_t* Halide::get_device_interface_for_device_api(DeviceAPI device, const Target& target,
                                                                             const char* /*error_site*/) {
    static constexpr halide_device_interface_t kHost{halide_device_malloc,  halide_device_free,  halide_device_sync,
                                                     halide_device_release, halide_copy_to_host, halide_copy_to_device};
    if (device == DeviceAPI::OpenCL || (device == DeviceAPI::Default_GPU && target.has_feature(Target::OpenCL)))
        return opencl();
    return device == DeviceAPI::None || device == DeviceAPI::Host ? nullptr : &kHost;
}
