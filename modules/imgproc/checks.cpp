#include "checks.hpp"

#include <algorithm>

namespace mh::imgproc {
namespace {

bool contains(std::initializer_list<int> values, int value) {
    return std::find(values.begin(), values.end(), value) != values.end();
}

// "a, b or c"
std::string alternatives(std::initializer_list<int> values, std::string (*name_of)(int)) {
    std::string text;
    for (const int& value : values) {
        if (!text.empty()) text += &value + 1 == values.end() ? " or " : ", ";
        text += name_of(value);
    }
    return text;
}

}  // namespace

void Call::fail(const std::string& problem) const { throw Error(function + (": " + problem), where); }

void Call::check(bool condition, const char* argument, int value, const char* expected) const {
    if (!condition) fail(argument + (" is " + std::to_string(value)) + ", but must be " + expected + ".");
}

void Call::check_depth(const std::string& argument, int depth, std::initializer_list<int> allowed) const {
    if (contains(allowed, depth)) return;
    fail(argument + " is " + depth_name(depth) + ", but must be " + alternatives(allowed, depth_name) + ".");
}

void Call::check_depth(const char* argument, const Image& image, std::initializer_list<int> allowed) const {
    if (!image.defined()) fail(std::string(argument) + " is an undefined Image.");
    check_depth(std::string("the depth of ") + argument, image.depth(), allowed);
}

void Call::check_channels(const char* argument, const Image& image, std::initializer_list<int> allowed) const {
    if (contains(allowed, image.channels())) return;
    const std::string expected = alternatives(allowed, [](int count) { return std::to_string(count); });
    check(false, (std::string("the channel count of ") + argument).c_str(), image.channels(), expected.c_str());
}

void Call::check_mask(const Image& mask, const Image& image) const {
    if (!mask.defined()) return;
    check_depth("mask", mask, {DEPTH_8U, DEPTH_8S, DEPTH_BOOL});
    check_channels("mask", mask, {1});
    require_same_size(image, mask, function, where);
}

void Call::check_filter_border(int border_type) const {
    check(contains({BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_REFLECT_101},
                   border_type & ~BORDER_ISOLATED),
          "borderType", border_type, "BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT or BORDER_REFLECT_101");
}

}  // namespace mh::imgproc
