#include "minihalide/imgproc/convert.hpp"

#include "checks.hpp"
#include "elementwise.hpp"

namespace mh {

using namespace imgproc;

namespace {

constexpr std::initializer_list<int> kConvertibleDepths = {DEPTH_8U,   DEPTH_8S,  DEPTH_16U, DEPTH_16S,
                                                           DEPTH_32S,  DEPTH_32F, DEPTH_64F, DEPTH_16F,
                                                           DEPTH_BOOL, DEPTH_64U, DEPTH_64S, DEPTH_32U};

// OpenCV scales in double precision only where the source and the result both have more digits than a float, and
// for results of 64 bits.
Type scaling_type(Type from, Type to) {
    const bool is_long = from.bits() >= 32 && from != Float(32);
    return Float(to.bits() == 64 || (is_long && to.bits() == 32 && (!to.is_float() || from.bits() == 64)) ? 64 : 32);
}

// rtype may include a channel count, which lies above 3 bits of depth in OpenCV 4 and above 5 bits in OpenCV 5.
int depth_in(const Call& call, int rtype, int channels) {
    const bool suits_version_4 = rtype / 8 == channels - 1;
    if (rtype >= 32) return suits_version_4 ? rtype % 8 : rtype % 32;
    if (rtype > DEPTH_32U) return rtype % 8;
    call.check(rtype < 8 || !suits_version_4, "rtype", rtype,
               "a depth up to CV_16F, since on two channels OpenCV 4 and 5 read it differently");
    return rtype;
}

}  // namespace

Image convertScaleAbs(const Image& src, const Scalar& alpha, const Scalar& beta, SourceLocation where) {
    Call{"convertScaleAbs", where}.check_depth("src", src, kArithmeticDepths);
    const bool stays_integer = !src.element_type().is_float() && alpha.is(1) && beta.is(0);
    return map_pixels(src, where, [&](const Pixel& value) {
        if (stays_integer) return saturate_cast<uint8_t>(absd(value, 0));
        return saturate_cast<uint8_t>(abs(scale_and_offset(cast<float>(value), alpha, beta, where)));
    });
}

Image convertTo(const Image& src, int rtype, const Scalar& alpha, const Scalar& beta, SourceLocation where) {
    const Call call{"convertTo", where};
    call.check_depth("src", src, kConvertibleDepths);
    const int depth = rtype < 0 ? src.depth() : depth_in(call, rtype, src.channels());
    call.check_depth("rtype", depth, kConvertibleDepths);
    const Type working = scaling_type(src.element_type(), type_of_depth(depth));
    return map_pixels(src, where, [&](const Pixel& value) {
        if (alpha.is(1) && beta.is(0)) return saturate_cast(depth, value);
        return saturate_cast(depth, scale_and_offset(cast(working, value), alpha, beta, where));
    });
}

Image LUT(const Image& src, const Image& lut, SourceLocation where) {
    const Call call{"LUT", where};
    call.check_depth("src", src, {DEPTH_8U, DEPTH_8S, DEPTH_16U, DEPTH_16S});
    call.check_depth("lut", lut, kConvertibleDepths);
    if (lut.channels() != 1) call.check_channels("lut", lut, {src.channels()});
    const int bits = src.element_type().bits(), entries = 1 << bits;
    const Expr given = cast<int64_t>(lut.cols()) * lut.rows();
    require(given == entries, {"LUT: lut has ", given, " entries, but must have ", entries, "."}, where);

    // One row of a known length, so that no lookup needs a border, and a table of bytes fits in registers.
    const Image table = per_pixel(
        {entries, 1}, [&](const Expr& i, const Expr&) { return lut(i % lut.cols(), i / lut.cols()); }, where);
    const auto entry = [&](const Expr& value) { return table(cast<int>(cast(UInt(bits), value)), 0); };
    return map_pixels(src, where, [&](const Pixel& value) {
        if (lut.channels() == 1)
            return saturate_cast(lut.depth(), value.map([&](const Expr& v) -> Expr { return entry(v); }));
        std::vector<Pixel> channels;
        channels.reserve(src.channels());
        for (int c = 0; c < src.channels(); ++c) channels.push_back(entry(value[c])[c]);
        return saturate_cast(lut.depth(), Pixel(channels));
    });
}

}  // namespace mh
