// Halide's C names for types and buffers, and the functions of its runtime.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "minihalide/raw_buffer.hpp"

#define HALIDE_VERSION_MAJOR 21
#define HALIDE_VERSION_MINOR 0
#define HALIDE_VERSION_PATCH 0

#define HALIDE_ALWAYS_INLINE inline __attribute__((always_inline))
#define HALIDE_NEVER_INLINE __attribute__((noinline))
#define HALIDE_MUST_USE_RESULT [[nodiscard]]

using halide_buffer_t = mh::RawBuffer;
using halide_dimension_t = mh::RawDimension;
using halide_type_t = mh::RawType;
using halide_device_interface_t = mh::DeviceInterface;

using halide_type_code_t = mh::Type::Code;
constexpr halide_type_code_t halide_type_int = mh::Type::Int, halide_type_uint = mh::Type::UInt,
                             halide_type_float = mh::Type::Float, halide_type_handle = mh::Type::Handle,
                             halide_type_bfloat = mh::Type::BFloat;

using halide_buffer_flags = mh::RawBuffer::Flag;
constexpr halide_buffer_flags halide_buffer_flag_host_dirty = mh::RawBuffer::HostDirty,
                              halide_buffer_flag_device_dirty = mh::RawBuffer::DeviceDirty;

/// What a Callable gives.
enum halide_error_code_t { halide_error_code_success = 0, halide_error_code_generic_error = -1 };

/// The type of the C++ type T.
template <typename T>
constexpr halide_type_t halide_type_of() {
    return mh::type_of<T>();
}

extern "C" {

/// Each hands text to a handler of `context`, a JITUserContext*. Without one, an error is thrown as a RuntimeError,
/// and other text goes to stderr.
MH_API void halide_error(void* context, const char* message);
MH_API void halide_print(void* context, const char* text);

/// As the methods of Buffer: they give 0. For a halide_buffer_t that is no Buffer's, they only keep the flags.
MH_API int halide_copy_to_host(void* context, halide_buffer_t* buffer);
MH_API int halide_copy_to_device(void* context, halide_buffer_t* buffer, const halide_device_interface_t* device);
MH_API int halide_device_malloc(void* context, halide_buffer_t* buffer, const halide_device_interface_t* device);
MH_API int halide_device_free(void* context, halide_buffer_t* buffer);
MH_API int halide_device_sync(void* context, halide_buffer_t* buffer);
MH_API void halide_device_release(void* context, const halide_device_interface_t* device);

/// As mh::num_threads and mh::set_num_threads; the second gives the number before.
MH_API int halide_get_num_threads();
MH_API int halide_set_num_threads(int count);
}
