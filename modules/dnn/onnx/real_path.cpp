#include "onnx/real_path.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "fail.hpp"

#if defined(_WIN32)
#include <windows.h>
#endif

namespace mh::dnn {

std::string real_path(const std::string& path) {
#if defined(_WIN32)
    const HANDLE file = CreateFileA(path.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                    OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    errno = ENOENT;
    if (file != INVALID_HANDLE_VALUE) {
        std::string real(1 << 15, '\0');
        real.resize(GetFinalPathNameByHandleA(file, real.data(), static_cast<DWORD>(real.size()), 0));
        CloseHandle(file);
        std::replace(real.begin(), real.end(), '\\', '/');
        // It starts with //?/C:/ or with //?/UNC/server, which the C library does not take.
        if (real.size() > 4) return real.compare(4, 4, "UNC/") == 0 ? "/" + real.substr(7) : real.substr(4);
    }
#else
    const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
    if (real) return real.get();
#endif
    fail("cannot open '", path, "': ", std::strerror(errno), ". Keep the weight files beside the model.");
}

}  // namespace mh::dnn
