// Arrays that show any access outside their elements, which sanitizers cannot see in generated code.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/words.hpp"

namespace mh::test {

struct Dimension {
    int min = 0;
    int extent = 1;
    /// In elements.
    int64_t stride = 1;
};
using Shape = std::vector<Dimension>;

/// How to derive strides from extents. The default is dense, the first dimension innermost.
struct Layout {
    /// The dimensions, innermost first; empty for their own order.
    std::vector<int> order;
    /// The distance between neighbours in the innermost dimension.
    int step = 1;
    /// Unused elements after each row, plane and so on.
    int padding = 0;
    /// One bit per dimension whose stride is negative.
    unsigned reversed = 0;
};

Shape with_layout(Shape shape, const Layout& layout);
Shape dense(const std::vector<int>& extents);
/// "{min, extent, stride}" for each dimension.
std::string show(const Shape& shape);

/// The end of an array that touches an inaccessible page.
enum class Guard : uint8_t { After, Before };

/// Every byte that is not an element holds a canary, as do the elements until they are set. Copies share the memory.
/// Elements are numbered with the first dimension fastest.
class GuardedArray {
public:
    GuardedArray(Type type, Shape shape, Guard guard = Guard::After);
    /// One dimension that holds these words.
    static GuardedArray of(Type type, const Words& words, Guard guard = Guard::After);
    /// Holds random words, and faults when written.
    static GuardedArray random(Type type, const Shape& shape, uint64_t seed, Guard guard = Guard::After);

    Type type() const { return type_; }
    const Shape& shape() const { return shape_; }
    size_t size() const;
    /// The element at the mins.
    void* data() const;
    /// A view, which does not keep the memory alive.
    Buffer<> buffer() const;

    int64_t get(size_t element) const;
    void set(size_t element, int64_t word);
    Words words() const;
    void fill_random(uint64_t seed);
    /// Fresh memory with the same type, shape and guard.
    GuardedArray blank() const;
    /// Puts the canary back everywhere.
    void clear();
    bool is_clear() const;

    /// The first way in which this differs from an array of the same shape; all NaNs are alike.
    struct Difference {
        /// Empty if there is none.
        std::string text;
        /// size() if it is not in an element.
        size_t element;
    };
    Difference compare_with(const GuardedArray& expected) const;

private:
    struct Memory;
    std::string coordinates_of(size_t element) const;

    Type type_;
    Shape shape_;
    Guard guard_;
    std::shared_ptr<Memory> memory_;
};

}  // namespace mh::test
