#include "api/helpers.hpp"

namespace mh::test {
namespace {

Buffer<int> numbered() {
    Buffer<int> buffer(3, 2, "grid");
    return buffer.fill([](int x, int y) { return 10 * y + x; });
}

TEST(Buffer, IsDenseAlignedAndZeroed) {
    const Buffer<uint16_t, 3> buffer(5, 4, 3);
    EXPECT_EQ(buffer.stride(2), 20);
    EXPECT_EQ(buffer.size_in_bytes(), 120);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % 64, 0);
    EXPECT_THAT(elements_of<uint16_t>(buffer), testing::Each(0));
    EXPECT_EQ(Buffer<float>({7}).height(), 1);
    EXPECT_EQ(Buffer<float>::make_scalar().number_of_elements(), 1);
}

TEST(Buffer, CopiesShareElementsAndShape) {
    Buffer<int> buffer = numbered();
    const Buffer<> any = buffer;
    const Buffer<int> apart = buffer.copy();
    buffer.set_min(5, -1);
    buffer(6, 0) = 99;
    EXPECT_EQ(any.as<int>()(6, 0), 99);
    EXPECT_EQ(any.right(), 7);
    EXPECT_EQ(apart(1, 1), 11);
}

TEST(Buffer, ViewsShareMemoryAndKeepItAlive) {
    EXPECT_THAT(elements_of(numbered().cropped(0, 1, 2)), ElementsAre(1, 2, 11, 12));
    EXPECT_THAT(elements_of(numbered().sliced(0, 2)), ElementsAre(2, 12));
    EXPECT_THAT(elements_of(numbered().transposed(0, 1)), ElementsAre(0, 10, 1, 11, 2, 12));
    EXPECT_EQ(numbered().translated(1, 7)(2, 8), 12);
}

TEST(Buffer, WrapsTheCallersMemory) {
    uint8_t bytes[] = {1, 2, 3, 4, 5, 6};
    EXPECT_EQ(Buffer<uint8_t>(bytes, 3, 2)(0, 1), 4);
    const auto colour = Buffer<uint8_t>::make_interleaved(bytes, 2, 1, 3);
    EXPECT_EQ(colour(1, 0, 1), 5);
    EXPECT_EQ(Buffer<float>::make_with_shape_of(colour).stride(0), 3);
    const RawDimension backwards[] = {{0, 3, -2, 0}};
    EXPECT_THAT(elements_of(Buffer<uint8_t>(bytes + 5, 1, backwards).copy()), ElementsAre(6, 4, 2));
}

TEST(Buffer, CopiesWhereCoordinatesOverlap) {
    Buffer<int> buffer = numbered();
    buffer.copy_from(buffer.translated(1, 1).translated(0, 1));
    EXPECT_THAT(elements_of(buffer), ElementsAre(0, 1, 2, 10, 0, 1));
    Buffer<int> row = buffer_of<int>({1, 2, 3, 4});
    const RawDimension backwards[] = {{0, 4, -1, 0}};
    row.copy_from(Buffer<int>(row.data() + 3, 1, backwards));
    EXPECT_THAT(elements_of(row), ElementsAre(4, 3, 2, 1));
}

TEST(Buffer, MistakesAreNamed) {
    Buffer<int> grid = numbered();
    const Buffer<> any = grid;
    const Var x;
    EXPECT_ERROR_HERE("a Buffer of float32 is expected, but 'grid' holds int32", any.as<float>());
    EXPECT_ERROR_HERE("3 dimensions is expected, but 'grid' has 2", any.as<int, 3>());
    EXPECT_ERROR_HERE("there is no dimension 2", grid.dim(2));
    EXPECT_ERROR_HERE("no part from 2 to 3", grid.crop(0, 2, 2));
    EXPECT_ERROR_HERE("must fit in int32", grid.translate(0, INT32_MAX));
    EXPECT_ERROR_HERE("cannot be negative", Buffer<int>({3, -1}));
    EXPECT_ERROR_HERE("a stride must fit in int32", Buffer<int>({50000, 50000, 2}));
    EXPECT_ERROR_HERE("at most 16 dimensions", Buffer<int>(std::vector<int>(17, 1)));
    EXPECT_ERROR_HERE("out of memory", Buffer<double>({1 << 30, INT32_MAX}));
    EXPECT_ERROR_HERE("'grid' has 2 dimensions, but is given 1 coordinates", grid(x));
    EXPECT_ERROR_HERE("undefined Buffer cannot be read", Buffer<int>()(x));
    EXPECT_ERROR("no element (3, 0): its coordinates are (0 to 2, 0 to 1)", grid(3, 0));
    EXPECT_ERROR("takes 3 coordinates", grid.for_each_element([](int, int, int) {}));
    EXPECT_ERROR("Buffer is undefined", Buffer<int>().width());
}

TEST(Param, ConvertsWhatItCanHold) {
    Param<int8_t> level("level", -3);
    Param<> any = level;
    any.set(int64_t{-128});
    EXPECT_EQ(level.get(), -128);
    EXPECT_EQ(Param<float>(0.1).get(), 0.1f);
    EXPECT_EQ(Param<>(UInt(16)).get<uint16_t>(), 0);
    EXPECT_ERROR_HERE("'level' is int8, which cannot hold 128", level.set(128));
    EXPECT_ERROR_HERE("cannot hold 0.5", level.set(0.5));
    EXPECT_ERROR_HERE("is read as float32", any.get<float>());
}

TEST(ImageParam, ReadsWhicheverBufferIsBound) {
    ImageParam input(Int(32), 1, "input");
    const Var x;
    Func reversed;
    reversed(x) = Func(input)(input.right() - x) + 100 * input.width();
    EXPECT_ERROR_HERE("'input' has no Buffer", reversed.realize({1}));
    input.set(buffer_of<int>({1, 2}));
    EXPECT_THAT(row_of(reversed, 0, 2), ElementsAre(202, 201));
    input.set(numbered().sliced(1, 1).translated(0, -9));
    EXPECT_THAT(row_of(reversed, 0, 3), ElementsAre(312, 311, 310));
    EXPECT_EQ(input.get().left(), -9);
    input.reset();
    EXPECT_FALSE(input.get().defined());
}

TEST(ImageParam, MistakesAreNamed) {
    ImageParam input(Int(32), 1, "input");
    EXPECT_ERROR_HERE("int32 in 1 dimensions, but 'grid' holds int32 in 2", input.set(numbered()));
    EXPECT_ERROR_HERE("there is no dimension 1", input.height());
    EXPECT_ERROR_HERE("0 to 16 dimensions", ImageParam(Int(32), -1));
    EXPECT_ERROR("ImageParam is undefined", ImageParam().type());
}

}  // namespace
}  // namespace mh::test
