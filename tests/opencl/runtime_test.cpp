// Devices, their limits and their faults, through the library in tests/opencl_mock.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "api/helpers.hpp"
#include "minihalide/imgproc.hpp"
#include "minihalide/kernel.hpp"
#include "minihalide/tuning.hpp"
#include "opencl_mock/mock.hpp"

#ifndef MH_OPENCL_MOCK
#define MH_OPENCL_MOCK ""
#endif

namespace mh::test {
namespace {

namespace fs = std::filesystem;
using Bytes = Buffer<uint8_t>;

Bytes picture() {
    Bytes image = Bytes::make_interleaved(71, 45, 1);
    image.fill([](int x, int y, int) { return x * x + 31 * y + x * y; });
    return image;
}

auto new_kernel() {
    return Kernel([](Image src) { return src + src; });
}

template <typename T = uint8_t, typename AnyKernel>
std::vector<T> pixels_of(const AnyKernel& kernel, const char* target) {
    Buffer<T> result;
    kernel.on(target).into(result)(picture());
    return elements_of(result);
}

template <typename T = uint8_t, typename AnyKernel>
void expect_right(const AnyKernel& kernel) {
    EXPECT_EQ(pixels_of<T>(kernel, "opencl"), pixels_of<T>(kernel, "oracle"));
}

/// A process loads OpenCL and lists its devices once, so each test runs in a new one.
class Runtime : public testing::Test {
protected:
    void SetUp() override {
        if (*MH_OPENCL_MOCK == 0) GTEST_SKIP() << "OpenCL was not installed when the tests were configured";
    }

    static void alone(const std::function<void()>& check) {
        GTEST_FLAG_SET(death_test_style, "threadsafe");
        EXPECT_EXIT(exit(run(check)), testing::ExitedWithCode(0), "");
    }

    static Mock& mock() {
        static Mock* const found = static_cast<Mock*>(dlsym(dlopen(MH_OPENCL_MOCK, RTLD_NOW), "mock"));
        return *found;
    }

    static void fail_in(const std::string& function, int code) {
        mock().failing = function;
        mock().code = code;
    }

    static inline fs::path cache;

private:
    static int run(const std::function<void()>& check) {
        std::string folder = fs::temp_directory_path() / "minihalide-XXXXXX";
        cache = mkdtemp(folder.data());
        for (const char* name : {"MH_TARGET", "MH_OPENCL_DEVICE", "MH_OPENCL_THREADS"}) unsetenv(name);
        setenv("MH_OPENCL_LIBRARY", MH_OPENCL_MOCK, 1);
        setenv("MH_OPENCL_CACHE", "off", 1);
        EXPECT_EQ(error_of(check), "(nothing was thrown)");
        fs::remove_all(cache);
        const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
        for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
        return HasFailure() ? 1 : 0;
    }
};

TEST_F(Runtime, DoesNotLoadOpenClForTheCpu) {
    alone([] {
        unsetenv("MH_OPENCL_LIBRARY");
        Bytes result;
        new_kernel().into(result)(picture());
        Func tiled;
        const Var x, thread;
        tiled(x) = x;
        EXPECT_THAT(row_of(tiled.gpu_tile(x, thread, 2), 0, 3), ElementsAre(0, 1, 2));
        EXPECT_EQ(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr);
        opencl_devices();
        EXPECT_NE(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr);
    });
}

void expect_no_device(const char* message) {
    EXPECT_TRUE(opencl_devices().empty());
    EXPECT_ERROR(message, pixels_of(new_kernel(), "opencl"));
    Func tiled;
    const Var x, thread;
    tiled(x) = x;
    EXPECT_ERROR(message, tiled.gpu_tile(x, thread, 2).realize({4}, Target("host-opencl")));
    EXPECT_EQ(pixels_of(new_kernel(), "interpreter"), pixels_of(new_kernel(), "oracle"));
    setenv("MH_TARGET", "opencl", 1);
    Bytes result;
    EXPECT_ERROR(message, new_kernel().into(result)(picture()));
}

TEST_F(Runtime, RefusesWithoutALibrary) {
    for (const std::string library : {"/no/such/library.so", "libm.so.6"}) {
        alone([&] {
            setenv("MH_OPENCL_LIBRARY", library.c_str(), 1);
            expect_no_device(("OpenCL is not installed: " + library).c_str());
        });
    }
}

TEST_F(Runtime, RefusesWithoutADevice) {
    for (const char* function : {"clGetPlatformIDs", "clGetDeviceIDs"}) {
        alone([&] {
            fail_in(function, -1);
            expect_no_device("there is no OpenCL device");
        });
    }
}

TEST_F(Runtime, ListsGpusFirstAndLetsTheUserPick) {
    alone([] {
        mock().has_made_up_devices = true;
        std::vector<std::string> names;
        for (const DeviceInfo& device : opencl_devices())
            names.push_back(device.platform + ": " + device.name + (device.is_gpu ? "!" : ""));
        EXPECT_THAT(names,
                    ElementsAre("Second: Big GPU!", "Second: Small GPU!", "First: Odd Accelerator", "First: Slow CPU"));
        EXPECT_ERROR("error -9003", pixels_of(new_kernel(), "opencl"));
        EXPECT_ERROR("error -9002", pixels_of(new_kernel(), "opencl:1"));
        EXPECT_ERROR("error -9000", pixels_of(new_kernel(), "opencl:cpu"));
        EXPECT_ERROR("no OpenCL device '4'. The devices are 0: Big GPU (Second); 1:", Target("opencl:4"));
        setenv("MH_OPENCL_DEVICE", "first", 1);
        EXPECT_ERROR("error -9001", pixels_of(new_kernel(), "opencl"));
        EXPECT_ERROR("error -9003", pixels_of(new_kernel(), "opencl:0"));
        setenv("MH_OPENCL_DEVICE", "abacus", 1);
        EXPECT_ERROR("'abacus' (MH_OPENCL_DEVICE)", pixels_of(new_kernel(), "opencl"));
    });
}

TEST_F(Runtime, ReportsEachFaultAndGoesOn) {
    alone([] {
        const auto kernel = new_kernel().on(Target("opencl"));
        const auto expect_fault = [&](const char* function, int code, const char* message) {
            fail_in(function, code);
            Bytes result = picture();
            EXPECT_ERROR(message, kernel.into(result)(picture()));
            EXPECT_EQ(elements_of(result), elements_of(picture())) << message;
        };
        expect_fault("clCreateContext", -2, "could not make a context");
        mock().source = "#error the compiler's own words";
        expect_fault("", 0, "could not build a program");
        expect_fault("", 0, "the compiler's own words");
        mock().source = "";
        expect_fault("clCreateKernel", -46, "could not make a kernel");
        expect_fault("clCreateBuffer", -4, "could not allocate memory: the device is out of memory");
        expect_fault("clEnqueueWriteBuffer", -4, "could not copy to the device: the device is out of memory");
        expect_fault("clEnqueueNDRangeKernel", -4, "could not start a kernel: the device is out of memory");
        expect_fault("clEnqueueNDRangeKernel", -5, "could not start a kernel: the device is out of resources");
        // A result stays on the device until it is used, and survives a failed copy.
        fail_in("clEnqueueReadBuffer", -5);
        const Bytes result = kernel(picture());
        EXPECT_ERROR("could not copy from the device", elements_of(result));
        fail_in("", 0);
        EXPECT_EQ(elements_of(result), pixels_of(kernel, "oracle"));
    });
}

auto stencils() {
    return Kernel([](Image src) { return GaussianBlur(GaussianBlur(src, {3, 3}, 0), {3, 3}, 0); });
}

Func total_of(const Bytes& image) {
    const RDom r(0, image.width(), 0, image.height());
    Func total;
    total() = 0;
    total() += cast<int>(image(r.x, r.y, 0));
    return total;
}

int total_on(const char* target) { return Buffer<int>(total_of(picture()).realize({}, Target(target)))(); }

TEST_F(Runtime, RespectsASmallDevice) {
    alone([] {
        mock().threads = 24;
        mock().local_bytes = 256;
        mock().parameter_bytes = 64;
        mock().lacks_doubles = true;
        expect_right(stencils());
        EXPECT_EQ(total_on("opencl"), total_on("oracle"));
        Func near, tiled;
        const Var x, y, block_x, block_y, thread_x, thread_y;
        near(x, y) = x * y;
        tiled(x, y) = near(x - 1, y) + near(x, y + 1);
        tiled.gpu_tile(x, y, block_x, block_y, thread_x, thread_y, 16, 16);
        near.compute_at(tiled, block_x).gpu_threads(x, y);
        EXPECT_EQ(elements_of<int>(tiled.realize({40, 20}, Target("opencl"))),
                  elements_of<int>(tiled.realize({40, 20}, Target("oracle"))));
        EXPECT_GE(mock().launches, 3);

        const Kernel doubles([](Image src) { return convertTo(src, DEPTH_64F, 0.1); });
        EXPECT_ERROR("computes with doubles", pixels_of<double>(doubles, "opencl"));
        EXPECT_FALSE(opencl_devices()[0].has_doubles);
    });
}

TEST_F(Runtime, RefusesATreeThatLocalMemoryCannotHold) {
    alone([] {
        mock().local_bytes = 64;
        EXPECT_ERROR("bytes of local memory", total_on("opencl"));
    });
}

TEST_F(Runtime, SaysHowToStayWithinAKernelsOwnLimit) {
    alone([] {
        mock().kernel_threads = 16;
        EXPECT_ERROR("MH_OPENCL_THREADS=16", pixels_of(new_kernel(), "opencl"));
    });
    alone([] {
        mock().kernel_threads = 16;
        setenv("MH_OPENCL_THREADS", "16", 1);
        expect_right(new_kernel());
    });
}

TEST_F(Runtime, RefusesInAForkedChildWhereTheCpuStillWorks) {
    alone([] {
        const auto kernel = new_kernel();
        expect_right(kernel);
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            EXPECT_ERROR("forked", pixels_of(kernel, "opencl"));
            EXPECT_ERROR("forked", pixels_of(new_kernel(), "opencl"));
            EXPECT_EQ(pixels_of(kernel, "interpreter"), pixels_of(kernel, "oracle"));
            _exit(HasFailure() ? 1 : 0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
        expect_right(kernel);
    });
}

TEST_F(Runtime, ServesManyThreadsFromTheFirstCall) {
    alone([] {
        setenv("MH_OPENCL_CACHE", cache.c_str(), 1);
        const auto shared = new_kernel();
        std::vector<std::thread> threads(8);
        for (std::thread& thread : threads) {
            thread = std::thread([&] {
                expect_right(new_kernel());
                for (int i = 0; i < 10; ++i) expect_right(shared);
            });
        }
        for (std::thread& thread : threads) thread.join();
        EXPECT_EQ(mock().launches, 88);
    });
}

TEST_F(Runtime, BuildsOnceUnlessTheEntryIsBad) {
    alone([] {
        setenv("MH_OPENCL_CACHE", cache.c_str(), 1);
        const auto expect_counts = [](int sources, int binaries) {
            expect_right(new_kernel());
            EXPECT_EQ(mock().sources.exchange(0), sources);
            EXPECT_EQ(mock().binaries_loaded.exchange(0), binaries);
        };
        expect_counts(1, 0);
        expect_counts(0, 1);
        const fs::path entry = *fs::directory_iterator(cache);
        fs::resize_file(entry, fs::file_size(entry) - 100);
        expect_counts(1, 0);
        expect_counts(0, 1);
        fail_in("clCreateProgramWithBinary", -42);
        expect_counts(1, 1);
        setenv("MH_OPENCL_CACHE", "/dev/null/folder", 1);
        mock().binaries_given = 0;
        expect_counts(1, 0);
        EXPECT_EQ(mock().binaries_given, 0);
    });
}

TEST_F(Runtime, KeysBinariesOnTheDriverAndTheSource) {
    alone([] {
        setenv("MH_OPENCL_CACHE", cache.c_str(), 1);
        mock().driver = "version 77.1";
        expect_right(new_kernel());
        std::stringstream entry;
        entry << std::ifstream(fs::directory_iterator(cache)->path()).rdbuf();
        for (const std::string& part : {mock().driver, opencl_devices()[0].name, std::string("void k0(")})
            EXPECT_NE(entry.str().find(part), std::string::npos) << part;
    });
}

TEST_F(Runtime, WritesAndReadsADevicesSchedule) {
    alone([] {
        auto kernel = stencils().on(Target("opencl"));
        const ScheduleFile file = ScheduleFile::of(kernel, {picture()});
        EXPECT_THAT(file.text(), HasSubstr("gpu_blocks"));
        file.apply(kernel);
        EXPECT_EQ(ScheduleFile::of(kernel, {picture()}).text(), file.text());
        expect_right(kernel);
        EXPECT_ERROR("cannot tune a kernel that runs on OpenCL", kernel.tune(picture()));
    });
}

}  // namespace
}  // namespace mh::test
