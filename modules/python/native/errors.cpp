// From mh::Error to minihalide.Error, with the line of the user's Python code in place of ours.
#include <cstring>

#include "bindings.hpp"
#include "minihalide/error.hpp"

namespace mh::python {
namespace {

// Skips a leading "file.cpp:12: ".
const char* without_location(const char* message) {
    const char* end = std::strstr(message, ": ");
    const char* suffix = std::strstr(message, "pp:");
    return end && suffix && suffix < end && std::strchr(message, ' ') > end ? end + 2 : message;
}

void raise(const Error& error) {
    const bool is_internal = dynamic_cast<const InternalError*>(&error) != nullptr;
    try {
        const nb::object type =
            nb::module_::import_("minihalide._errors").attr(is_internal ? "InternalError" : "Error");
        // A name from a file may be any bytes.
        const nb::bytes message(is_internal ? error.what() : without_location(error.what()));
        PyErr_SetObject(type.ptr(), type(message.attr("decode")("utf-8", "backslashreplace")).ptr());
    } catch (nb::python_error& failure) {
        failure.restore();
    }
}

}  // namespace

void raise_current_exception() noexcept {
    try {
        throw;
    } catch (nb::python_error& error) {
        error.restore();
    } catch (const Error& error) {
        raise(error);
    } catch (const std::bad_alloc&) {
        PyErr_NoMemory();
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
    }
}

void bind_errors(nb::module_& /*module*/) {
    nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
        try {
            std::rethrow_exception(exception);
        } catch (const Error& error) {
            raise(error);
        }
    });
}

}  // namespace mh::python
