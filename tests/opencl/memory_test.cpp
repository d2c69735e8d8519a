// Arrays that live on the device: Buffers, and views of device memory.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <thread>

#include "api/helpers.hpp"
#include "minihalide/callable.hpp"
#include "minihalide/imgproc.hpp"
#include "minihalide/minihalide.hpp"
#include "runtime/queue.hpp"

namespace mh {
namespace {

constexpr int kWidth = 37, kHeight = 9, kCount = kWidth * kHeight;

/// Ints on a device, in rows of kWidth.
struct Ints {
    DeviceMemory memory;
    int first_row = 0, rows = kHeight;

    std::vector<int> all() const {
        std::vector<int> values(kCount);
        memory.read(values.data(), kCount * sizeof(int));
        return values;
    }
};

}  // namespace

template <>
struct ArrayTraits<Ints> {
    using Result = Ints;
    using Held = NothingHeld;

    static ImageView view(const Ints& ints, Held = {}) {
        ImageView view{nullptr, {kWidth, ints.rows, 1, DEPTH_32S}, 4, 4, 4 * kWidth};
        view.set_place({ints.memory.place().memory, ints.memory.place().queue, ints.first_row * view.row_step});
        return view;
    }
    static bool can_replace(const Ints&, const ImageShape&) { return false; }
    static Ints allocate(const ImageShape&, SourceLocation) { return {}; }
};

namespace {

using testing::Each;
using testing::HasSubstr;

class DeviceMemoryTest : public testing::Test {
protected:
    void SetUp() override {
        if (opencl_devices().empty()) GTEST_SKIP() << "there is no OpenCL device";
        if (std::getenv("MH_TARGET")) GTEST_SKIP() << "MH_TARGET overrides the targets that these tests expect";
    }
};

// One kernel serves most tests, since each build takes long. A mirror shows any write that comes too early.
const Kernel<Image(Image, Param<int>)>& mirror_and_add() {
    static const Kernel kernel([](Image in, Param<int> amount) { return flip(in, -1) + Scalar(amount); });
    return kernel;
}

const Kernel<Image(Image, Param<int>)>& on_device() {
    static const auto kernel = mirror_and_add().on("opencl");
    return kernel;
}

std::vector<int> counting() {
    std::vector<int> values(kCount);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

Ints counting_on(DeviceMemory memory) {
    memory.write(counting().data(), kCount * sizeof(int));
    return {std::move(memory)};
}

Ints counting_ints() { return counting_on(DeviceMemory(Target("opencl"), kCount * sizeof(int))); }

Buffer<int> filled(int value) { return Buffer<int>(kWidth, kHeight).fill(value); }

std::vector<int> on_device_of(const Buffer<int>& buffer) { return Ints{DeviceMemory(buffer.device_place())}.all(); }

/// A queue of a new context on the default device, or another of the same context.
std::shared_ptr<runtime::Queue> new_queue(bool has_own_context) {
    const runtime::cl::Api& api = runtime::cl::api();
    const auto ours = runtime::Queue::of_device(runtime::choose_device(""));
    const runtime::cl::Handle id = runtime::device_at(ours->device()).id;
    const auto context =
        has_own_context ? api.CreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr) : ours->context();
    const runtime::cl::Handle handle = api.CreateCommandQueue(context, id, 0, nullptr);
    auto queue = runtime::Queue::adopt(handle);
    api.ReleaseCommandQueue(handle);
    if (has_own_context) api.ReleaseContext(context);
    return queue;
}

TEST_F(DeviceMemoryTest, ViewsChooseTheDeviceOrAreMappedForTheCpu) {
    const Ints in = counting_ints(), out = counting_ints();
    EXPECT_THAT(mirror_and_add().explain(in, 1), HasSubstr("opencl"));
    EXPECT_THAT(mirror_and_add().explain(filled(0), 1), testing::Not(HasSubstr("opencl")));
    int amount = 0;
    for (const auto& kernel : {mirror_and_add(), mirror_and_add().on("interpreter"), mirror_and_add().on(Target())}) {
        for (int repeat = 0; repeat < 2; ++repeat) {
            std::vector<int> expected = counting(), on_host(kCount), source = counting();
            ++amount;
            for (int& value : expected) value = kCount - 1 - value + amount;
            kernel.into(Buffer<int>(on_host.data(), kWidth, kHeight))(in, amount);
            EXPECT_EQ(on_host, expected);
            kernel.into(out)(Buffer<int>(source.data(), kWidth, kHeight), amount);
            EXPECT_EQ(out.all(), expected);
            kernel.into(out)(out, -amount);
            EXPECT_EQ(out.all(), counting());
        }
    }
}

TEST_F(DeviceMemoryTest, OverlappingViewsGiveWhatSeparateOnesWould) {
    const Ints all = counting_ints();
    mirror_and_add().into(Ints{all.memory, 2, 6})(Ints{all.memory, 1, 6}, 1000);
    std::vector<int> expected = counting();
    for (int i = 0; i < 6 * kWidth; ++i) expected[2 * kWidth + i] = 7 * kWidth - 1 - i + 1000;
    EXPECT_EQ(all.all(), expected);
}

TEST(DeviceMemory, NoneHasNoDeviceToAllocateOn) { EXPECT_THROW(DeviceMemory().beside(4), Error); }

TEST_F(DeviceMemoryTest, QueuesOfOneContextMixButContextsDoNot) {
    const Ints ours = counting_ints(), beside = counting_on({new_queue(false), kCount * 4});
    mirror_and_add().into(beside)(ours, 0);
    EXPECT_EQ(beside.all()[0], kCount - 1);

    const Ints foreign = counting_on({new_queue(true), kCount * 4});
    EXPECT_ERROR("another OpenCL context", mirror_and_add().into(foreign)(ours, 0));
    EXPECT_ERROR("does not lie within", mirror_and_add().into(Ints{ours.memory, 1000})(ours, 0));
    EXPECT_ERROR("is not a device", DeviceMemory(Target("interpreter"), 4));
    EXPECT_EQ(foreign.all(), counting());

    // A Buffer moves over.
    mirror_and_add().into(foreign)(on_device()(filled(1), 1), 1);
    EXPECT_THAT(foreign.all(), Each(3));
}

TEST_F(DeviceMemoryTest, BuffersStayOnTheDeviceUntilTheHostLooks) {
    const Buffer<int> first = on_device()(filled(1), 1);
    Buffer<int> second = mirror_and_add()(first, 10);
    EXPECT_TRUE(first.device_dirty() && second.device_dirty() && second.has_device_allocation());
    EXPECT_EQ(second.device_sync(), 0);
    EXPECT_THAT(on_device_of(second), Each(12));
    EXPECT_EQ(second.as_const()(3, 4), 12);
    EXPECT_FALSE(second.device_dirty() || second.host_dirty());

    EXPECT_TRUE(Buffer<int>(mirror_and_add().on(Target())(first, 5)).all_equal(7));
    EXPECT_FALSE(first.device_dirty());
    EXPECT_TRUE(Buffer<int>(on_device()(first, 2)).copy().all_equal(4));

    on_device().into(second)(first, 20);
    second(0, 0) = -1;
    EXPECT_TRUE(second.host_dirty());
    on_device().into(second)(second, 1);
    EXPECT_EQ(second.device_free(), 0);
    EXPECT_FALSE(second.has_device_allocation() || second.device_dirty());
    EXPECT_EQ(second(0, 0), 23);
    EXPECT_EQ(second(kWidth - 1, kHeight - 1), 0);
}

TEST_F(DeviceMemoryTest, RepeatedCpuCallsSeeWhatTheDeviceWroteBetweenThem) {
    const auto on_cpu = mirror_and_add().on(Target());
    const Buffer<int> in = filled(1), out = filled(0), other = filled(5);
    for (int amount = 0; amount < 3; ++amount) {
        on_cpu.into(out)(in, 0);
        on_device().into(in)(other, amount);
        on_device().into(out)(other, 100);
        on_cpu.into(out)(in, 0);
        EXPECT_TRUE(out.all_equal(5 + amount));
    }
}

TEST_F(DeviceMemoryTest, WritingThroughAPointerIsNeverStale) {
    std::vector<int> memory(kCount, 1);
    for (const Buffer<int>& buffer : {Buffer<int>(memory.data(), kWidth, kHeight), filled(1)}) {
        int* const values = buffer.data();
        on_device().into(buffer)(buffer, 1);
        EXPECT_EQ(std::count(values, values + kCount, 2), kCount);
        std::fill_n(values, kCount, 5);
        on_device().into(buffer)(buffer, 1);
        EXPECT_EQ(std::count(values, values + kCount, 6), kCount);
    }
}

TEST_F(DeviceMemoryTest, AnExplicitCopyIsTrustedUntilTheHostWrites) {
    std::vector<int> source(kCount, 1), result(kCount, 0);
    Buffer<int> in(source.data(), kWidth, kHeight), out(result.data(), kWidth, kHeight);
    in.copy_to_device();
    out.device_malloc("opencl");
    const auto first_result = [&] {
        mirror_and_add().into(out)(in, 1);
        return out.copy_to_host(), result[0];
    };
    source.back() = 5;
    mirror_and_add().into(out)(in, 1);
    EXPECT_THAT(result, Each(0));
    EXPECT_EQ(first_result(), 2);
    in.set_host_dirty();
    EXPECT_EQ(first_result(), 6);
    source.back() = 7;
    in.copy_to_device(Target("opencl"));
    EXPECT_EQ(first_result(), 8);
    in(kWidth - 1, kHeight - 1) = 9;
    EXPECT_EQ(first_result(), 10);
}

TEST_F(DeviceMemoryTest, CropsAndSlicesShareTheAllocation) {
    Buffer<int> planes(kWidth, kHeight, 2);
    planes.fill([](int x, int y, int c) { return x + 100 * y + 10000 * c; });
    const Buffer<int> early = planes.sliced(2, 1).cropped(0, 3, 5);
    planes.copy_to_device();
    mirror_and_add().into(early)(planes.sliced(2, 0).cropped(0, 10, 5), 0);
    EXPECT_TRUE(planes.device_dirty());
    EXPECT_EQ(early.device_place().memory, planes.device_place().memory);
    planes.for_each_element([&](int x, int y, int c) {
        const bool is_written = c == 1 && x >= 3 && x < 8;
        ASSERT_EQ(planes(x, y, c), is_written ? 17 - x + 100 * (kHeight - 1 - y) : x + 100 * y + 10000 * c);
    });
}

TEST_F(DeviceMemoryTest, GapsInTheUsersMemoryAreLeftAlone) {
    std::vector<int> memory(kCount, 1);
    const RawDimension shape[] = {{0, 5, 1}, {0, kHeight, kWidth}};
    Buffer<int> part(memory.data(), 2, shape);
    part.copy_to_device();
    memory[5] = 7;
    mirror_and_add().into(part)(part, 1);
    part.copy_to_host();
    EXPECT_EQ(memory[4], 2);
    EXPECT_EQ(memory[5], 7);
}

TEST_F(DeviceMemoryTest, ThreadsWriteTheirOwnRowsOfOneBuffer) {
    Buffer<int> whole = filled(0), in = filled(1);
    whole.device_malloc();
    in.copy_to_device();
    std::vector<std::thread> threads;
    for (int y = 0; y < kHeight; ++y)
        threads.emplace_back([&, y] { mirror_and_add().into(whole.cropped(1, y, 1))(in.cropped(1, y, 1), y); });
    for (std::thread& thread : threads) thread.join();
    whole.for_each_element([&](int x, int y) { ASSERT_EQ(whole(x, y), y + 1); });
}

TEST_F(DeviceMemoryTest, PipelinesFollowTheirTargets) {
    const Target gpu("host-opencl");
    ImageParam in(Int(32), 2);
    Var x, y, xi, yi;
    Func scheduled, plain;
    scheduled(x, y) = in(x, y) + 1;
    scheduled.gpu_tile(x, y, xi, yi, 8, 4);
    plain(x, y) = in(x, y) * 2;

    in.set(filled(1));
    Buffer<int> first = scheduled.realize({kWidth, kHeight}, gpu), second(kWidth, kHeight);
    scheduled.compile_to_callable({in}, gpu)(first, second.raw_buffer());
    EXPECT_TRUE(first.device_dirty() && second.raw_buffer()->device_dirty());
    in.set(second);
    const Buffer<int> doubled = plain.realize({kWidth, kHeight}, gpu);
    EXPECT_FALSE(second.device_dirty() || doubled.has_device_allocation());
    EXPECT_TRUE(doubled.all_equal(6));

    const Ints theirs = counting_ints();
    Buffer<int> wrapper(kWidth, kHeight);
    wrapper.device_wrap(theirs.memory.place());
    in.set(wrapper);
    scheduled.realize(wrapper, gpu);
    EXPECT_EQ(theirs.all()[10], 11);
    EXPECT_ERROR("cannot lie in", Buffer<int>(1000, 1000).device_wrap(theirs.memory.place()));

    // OpenCV's dnn module shares device memory between Buffers so.
    first.copy_to_device(gpu);
    Buffer<int> borrower(reinterpret_cast<int*>(first.raw_buffer()->host), kHeight, kWidth);
    borrower.raw_buffer()->device = first.raw_buffer()->device;
    borrower.raw_buffer()->device_interface = first.raw_buffer()->device_interface;
    in.set(borrower);
    scheduled.realize(borrower, gpu);
    EXPECT_TRUE(first.device_dirty());
    EXPECT_TRUE(first.all_equal(3));
}

TEST_F(DeviceMemoryTest, AnOutputIsEnlargedForItsUpdates) {
    Var x;
    RDom r(0, 20);
    Func f;
    f(x) = x;
    f(r) += 100;
    Buffer<int> whole(30);
    whole.copy_to_device();
    f.realize(whole.cropped(0, 15, 10), Target("opencl"));
    EXPECT_TRUE(whole.device_dirty());
    for (int i = 0; i < 30; ++i) EXPECT_EQ(whole(i), i < 15 || i >= 25 ? 0 : i < 20 ? i + 100 : i);
}

}  // namespace
}  // namespace mh
