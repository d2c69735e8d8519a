// Halide's buffers and support headers.
#include <Halide.h>
#include <HalideRuntimeOpenCL.h>
#include <check_call_graphs.h>
#include <halide_benchmark.h>
#include <halide_image_io.h>
#include <halide_test_dirs.h>
#include <halide_thread_pool.h>
#include <halide_trace_config.h>
#include <test_sharding.h>

#include <filesystem>

#include "api/helpers.hpp"
#include "runtime/scoped_variable.hpp"

namespace {

using namespace Halide;
using namespace Halide::Tools;
using mh::test::elements_of;
using testing::ElementsAre;

TEST(Buffers, RawOnesHaveHalidesLayout) {
    static_assert(sizeof(halide_type_t) == 4 && sizeof(halide_dimension_t) == 16);
    static_assert(offsetof(halide_buffer_t, host) == 16 && offsetof(halide_buffer_t, dim) == 40);
    int memory[6] = {};
    halide_dimension_t shape[] = {{1, 3, 2}};
    halide_buffer_t raw{0, nullptr, reinterpret_cast<uint8_t*>(memory), 0, halide_type_of<int>(), 1, shape};
    EXPECT_TRUE(raw.type == Int(32) && Int(32) == raw.type && raw.type.code == halide_type_int);
    Func f;
    const Var x;
    f(x) = x;
    f.realize(&raw);
    EXPECT_THAT(memory, ElementsAre(1, 0, 2, 0, 3, 0));
    raw.set_device_dirty();
    EXPECT_EQ(halide_copy_to_host(nullptr, &raw) + halide_device_free(nullptr, &raw), 0);
    EXPECT_FALSE(raw.device_dirty());
    EXPECT_ERROR("null halide_buffer_t", halide_copy_to_host(nullptr, nullptr));
}

TEST(Buffers, RuntimeCopiesShareElementsButNotShapes) {
    Runtime::Buffer<int, 2> original(4, 3);
    Runtime::Buffer<int> copy = original;
    copy.crop({{1, 2}, {1, 1}});
    copy.fill(7);
    EXPECT_THAT((std::vector{original.width(), original(0, 1), original(1, 1)}), ElementsAre(4, 0, 7));
    const Buffer<int> named(std::move(copy), "named");
    const Runtime::Buffer<const int> back = *named.get();
    EXPECT_TRUE(back.all_equal(7) && named.name() == "named" && back.type().bits == 32);
    EXPECT_EQ(Runtime::Buffer<float>().data(), nullptr);
}

TEST(Buffers, AnOrderGivesEachDimensionItsNewPlace) {
    const Buffer<int> turned = Buffer<int>(3, 4, 5).transposed({2, 0, 1});
    EXPECT_THAT((std::vector{turned.extent(0), turned.extent(1), turned.extent(2)}), ElementsAre(4, 5, 3));
    const Buffer<int> wrapped = Buffer<int>::make_interleaved(turned.data(), 4, 5, 3);
    for (int d = 0; d < 3; ++d) EXPECT_EQ(wrapped.raw_buffer()->dim[d], turned.raw_buffer()->dim[d]);
}

TEST(Buffers, OneWithoutMemoryHasNoElements) {
    Buffer<int> shape(nullptr, 4), real(4);
    EXPECT_ERROR("no memory", shape(1));
    EXPECT_ERROR("no memory", shape.fill(0));
    EXPECT_ERROR("no memory", shape.copy_from(real));
    EXPECT_ERROR("no memory", real.copy_from(shape));
    EXPECT_ERROR("has no element (999)", Buffer<int>(1000, 0)(999));
}

TEST(Buffers, AreMadeInEveryLayout) {
    int rows[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const Buffer<int> array(rows), pointer(&rows[0][0], 3, 2, "name");
    EXPECT_THAT(elements_of(array.transposed({1, 0})), ElementsAre(1, 4, 2, 5, 3, 6));
    EXPECT_TRUE(pointer.contains(2, 1) && !pointer.contains(3, 1) && pointer.end() - pointer.begin() == 6);
    const Buffer<int> ordered({2, 3, 4}, {2, 0, 1});
    EXPECT_THAT((std::vector{ordered.stride(0), ordered.stride(1), ordered.stride(2)}), ElementsAre(4, 8, 1));
    EXPECT_EQ(ordered.copy_to_planar().stride(2), 6);
    EXPECT_EQ(ordered.copy_to_planar().copy_to_interleaved().stride(0), 4);
    EXPECT_EQ(array.embedded(1, 5)(2, 5, 1), 6);
    EXPECT_THAT(elements_of(array.sliced(0)), ElementsAre(1, 4));
    EXPECT_ERROR("each of the Buffer's 2 once", array.transposed({0, 0}));

    Buffer<int> mirrored(nullptr, std::vector<halide_dimension_t>{{0, 4, -1}});
    EXPECT_TRUE(mirrored.is_bounds_query());
    mirrored.allocate();
    for (const int x : mirrored.dim(0)) mirrored(x) = x;
    EXPECT_EQ(*mirrored.begin(), 3);
    mirrored.deallocate();
    EXPECT_FALSE(mirrored.owns_host_memory());
}

class ImageFiles : public testing::Test {
protected:
    ImageFiles() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
    ~ImageFiles() override { std::filesystem::remove_all(folder_); }
    std::string path(const std::string& name) const { return folder_ + "/" + name; }

private:
    std::string folder_ = Internal::get_test_tmp_dir() + "minihalide_XXXXXX";
};

TEST_F(ImageFiles, ComeBackAsTheyWereSaved) {
    Buffer<uint16_t> image(5, 4, 3);
    image.fill([](int x, int y, int c) { return 30000 + 300 * x + 100 * y + c; });
    for (const codecs::Format& format : codecs::formats()) {
        const std::string file = path(std::string("image.") + format.extension);
        const Buffer<uint16_t> saved = std::strchr(format.channels, '3') ? image : image.sliced(2);
        convert_and_save_image(saved, file);
        const Buffer<float> loaded = load_and_convert_image(file);
        ASSERT_EQ(loaded.dimensions(), saved.dimensions());
        const double tolerance = format.most_bits == 16 ? 0.01 : 600;
        saved.for_each_value([&](uint16_t a, float b) { EXPECT_NEAR(a, b * 65535, tolerance) << file; }, loaded);
        std::filesystem::resize_file(file, std::filesystem::file_size(file) - 24);
        EXPECT_ERROR("is damaged", load_image{file});
        std::ofstream(file) << "P5 not an image";
        EXPECT_ERROR("is damaged", load_image{file});
    }
}

TEST_F(ImageFiles, SayWhatTheyCannotHold) {
    EXPECT_ERROR("convert_and_save_image", save_image(Buffer<float>(2, 2), path("a.pgm")));
    EXPECT_ERROR("channel count", save_image(Buffer<uint8_t>(2, 2), path("a.ppm")));
    EXPECT_ERROR("not supported", save_image(Buffer<uint8_t>(2, 2), path("a.tiff")));
    EXPECT_ERROR("should exist", Internal::assert_file_exists(path("a.pgm")));
    EXPECT_ERROR("cannot be opened", load_image{path("a.pgm")});
    Runtime::Buffer<uint8_t> gray;
    EXPECT_FALSE(load(path("a.pgm"), &gray));
    EXPECT_TRUE(save(Buffer<uint8_t>(2, 2).fill(9), path("a.pgm")));
    gray = load_image(path("a.pgm"));
    EXPECT_TRUE(gray.width() == 2 && gray.all_equal(9));
    std::ofstream(path("a.pgm")) << "P5 65536 65536 255\n";
    EXPECT_ERROR("2^30 pixels", load_image{path("a.pgm")});
    Internal::ensure_no_file_exists(path("a.pgm"));
    EXPECT_FALSE(Internal::file_exists(path("a.pgm")));
}

TEST(SupportHeaders, DoTheirSmallJobs) {
    ThreadPool<int> pool(2);
    EXPECT_EQ(pool.async([](int a) { return a + 1; }, 2).get(), 3);
    int calls = 0;
    benchmark(2, 3, [&] { ++calls; });
    EXPECT_EQ(calls, 6);
    EXPECT_EQ(benchmark([] {}, {0, 0}).samples, 3U);
    EXPECT_EQ(Internal::div_imp(-7, -2) * 10 + Internal::mod_imp(-7, -2), 41);
    EXPECT_EQ(Internal::safe_numeric_cast<uint8_t>(1e9), 255);
    EXPECT_EQ(Internal::reinterpret_bits<uint32_t>(1.f), 0x3f800000U);
    EXPECT_EQ(Internal::replace_all("a-b-", "-", "++"), "a++b++");
    const mh::runtime::ScopedVariable count("TEST_TOTAL_SHARDS", "2"), index("TEST_SHARD_INDEX", "1");
    const Internal::Test::Sharder sharder;
    EXPECT_TRUE(sharder.should_run(3) && !sharder.should_run(4));
}

}  // namespace
