#include "runtime/devices.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "support/error.hpp"

namespace mh::runtime {
namespace {

/// Whatever the case of their letters.
bool mentions(const std::string& text, const std::string& word) {
    const auto alike = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
    return std::search(text.begin(), text.end(), word.begin(), word.end(), alike) != text.end();
}

constexpr uint32_t kMostListed = 64;

std::string text_of(cl::GetInfo* get, cl::Handle object, uint32_t name) {
    char text[1024] = {};
    get(object, name, sizeof text - 1, text, nullptr);
    return text;
}

// OpenCL writes as many bytes as the value has, and the rest stay zero.
int64_t number_of(cl::Handle device, uint32_t name) {
    int64_t words[16] = {};
    cl::api().GetDeviceInfo(device, name, sizeof words, words, nullptr);
    return words[0];
}

Device describe(cl::Handle platform, cl::Handle id) {
    const cl::Api& api = cl::api();
    Device device{id, text_of(api.GetDeviceInfo, id, cl::kDeviceName),
                  text_of(api.GetPlatformInfo, platform, cl::kPlatformName)};
    device.identity =
        concat(device.platform, "\n", device.name, "\n", text_of(api.GetDeviceInfo, id, cl::kDeviceVersion), "\n",
               text_of(api.GetDeviceInfo, id, cl::kDriverVersion));
    device.is_gpu = (number_of(id, cl::kDeviceType) & cl::kDeviceTypeGpu) != 0;
    device.has_doubles = number_of(id, cl::kDeviceDoubleFpConfig) != 0;
    device.divides_exactly = (number_of(id, cl::kDeviceSingleFpConfig) & cl::kFpCorrectlyRoundedDivideSqrt) != 0;
    device.most_threads = static_cast<int>(
        std::min(number_of(id, cl::kDeviceMaxWorkGroupSize), number_of(id, cl::kDeviceMaxWorkItemSizes)));
    const char* threads = std::getenv("MH_OPENCL_THREADS");
    if (const int most = threads ? std::atoi(threads) : 0; most > 0 && most < device.most_threads)
        device.most_threads = most;
    device.local_bytes = number_of(id, cl::kDeviceLocalMemSize);
    device.parameter_bytes = number_of(id, cl::kDeviceMaxParameterSize);
    device.largest_allocation = number_of(id, cl::kDeviceMaxMemAllocSize);
    device.memory_bytes = number_of(id, cl::kDeviceGlobalMemSize);
    return device;
}

int rank_of(cl::Handle id) {
    const int64_t type = number_of(id, cl::kDeviceType);
    if ((type & cl::kDeviceTypeGpu) != 0) return number_of(id, cl::kDeviceHostUnifiedMemory) != 0 ? 1 : 0;
    return (type & cl::kDeviceTypeCpu) != 0 ? 3 : 2;
}

const std::vector<Device>& all_devices() {
    static const auto* const devices = [] {
        auto* found = new std::vector<Device>();
        cl::Handle platforms[kMostListed], ids[kMostListed];
        uint32_t platform_count = 0, count = 0;
        if (!cl::find_api() || cl::api().GetPlatformIDs(kMostListed, platforms, &platform_count) != 0) return found;
        for (int rank = 0; rank < 4; ++rank) {
            for (uint32_t p = 0; p < std::min(platform_count, kMostListed); ++p) {
                if (cl::api().GetDeviceIDs(platforms[p], cl::kDeviceTypeAll, kMostListed, ids, &count) != 0) continue;
                for (uint32_t d = 0; d < std::min(count, kMostListed); ++d) {
                    if (rank_of(ids[d]) == rank) found->push_back(describe(platforms[p], ids[d]));
                }
            }
        }
        return found;
    }();
    return *devices;
}

}  // namespace

int device_count() { return static_cast<int>(all_devices().size()); }

const Device& device_at(int index) { return all_devices()[index]; }

int index_of_device(cl::Handle id) {
    for (int i = 0; i < device_count(); ++i) {
        if (device_at(i).id == id) return i;
    }
    fail_call({}, "this OpenCL queue is of a sub-device, which is not supported. Use a whole device.");
}

int choose_device(const std::string& choice) {
    cl::api();
    if (device_count() == 0) fail_call({}, "there is no OpenCL device. Install a driver for one, or use a CPU target.");
    const char* variable = std::getenv("MH_OPENCL_DEVICE");
    const std::string wanted = choice.empty() && variable ? variable : choice;
    const bool is_number =
        !wanted.empty() && wanted.size() < 3 && wanted.find_first_not_of("0123456789") == wanted.npos;
    std::string known;
    for (int i = 0; i < device_count(); ++i) {
        const std::string name = concat(device_at(i).name, " (", device_at(i).platform, ")");
        if (is_number ? std::stoi(wanted) == i : mentions(name, wanted)) return i;
        known += concat(i == 0 ? "" : "; ", i, ": ", name);
    }
    fail_call({}, "there is no OpenCL device '", wanted, "'", choice.empty() ? " (MH_OPENCL_DEVICE)" : "",
              ". The devices are ", known, ".");
}

}  // namespace mh::runtime
