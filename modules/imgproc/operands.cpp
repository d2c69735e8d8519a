#include "operands.hpp"

namespace mh::imgproc {

void check_alike(const Call& call, const char* argument, const Image& image, const Image& like) {
    call.check_depth(argument, image, {like.depth()});
    call.check_channels(argument, image, {like.channels()});
    require_same_size(like, image, call.function, call.where);
}

Operands::Operands(const Call& checked_call, const ImageOperand& src1, const ImageOperand& src2)
    : call(checked_call), first(src1), second(src2), image(src1.image.defined() ? src1.image : src2.image) {
    const Image &a = src1.image, &b = src2.image;
    if (!image.defined()) call.fail("src1 or src2 must be an image.");
    if (a.defined()) call.check_depth("src1", a, kArithmeticDepths);
    if (b.defined()) call.check_depth("src2", b, kArithmeticDepths);
    if (a.defined() && b.defined()) {
        call.check_channels("src2", b, {a.channels()});
        require_same_size(a, b, call.function, call.where);
    }
}

int Operands::common_depth() const {
    if (second.image.defined()) call.check_depth("src2", second.image, {image.depth()});
    return image.depth();
}

int Operands::result_depth(int dtype) const {
    if (dtype >= 0) {
        call.check_depth("dtype", dtype, kArithmeticDepths);
        return dtype;
    }
    if (depth(first) != depth(second)) call.fail("src1 and src2 differ in depth, so dtype must be given.");
    return image.depth();
}

}  // namespace mh::imgproc
