#include "onnx/wire.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "fail.hpp"

namespace mh::dnn::onnx {
namespace {

static_assert(PROTOZERO_BYTE_ORDER == PROTOZERO_LITTLE_ENDIAN, "numbers are copied as the file has them");

constexpr uint64_t kWindow = 8192;
constexpr uint64_t kLongestName = 65536;
constexpr auto kDelimited = static_cast<uint8_t>(protozero::pbf_wire_type::length_delimited);

[[noreturn]] void fail_at(uint64_t offset, const char* cause) {
    fail("the file is truncated, damaged or not an ONNX model: ", cause, " at byte ", offset,
         ". Download or export it again.");
}

uint64_t width_of(Encoding encoding) { return encoding == Encoding::Fixed64 ? 8 : 4; }

/// The length of the printable UTF-8 character at the front, or 0.
size_t character_length(std::string_view text) {
    const auto first = static_cast<uint8_t>(text[0]);
    if (first < 0x80) return first >= ' ' && first != 0x7f ? 1 : 0;
    const size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first > 0xf4 || length > text.size()) return 0;
    uint32_t code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; ++i) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    constexpr uint32_t kLeast[] = {0xa0, 0x800, 0x10000};
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= kLeast[length - 2] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

}  // namespace

Source::Source(const std::string& path) : path_(path), buffer_(kWindow) {
    if (path.find('\0') != std::string::npos) fail("a file's name cannot hold a zero byte.");
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0) fail("cannot open '", path, "': ", std::strerror(errno), ".");
    if (!S_ISREG(status.st_mode)) {
        fail("'", path, "' is ", S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device",
             ", not a regular file.");
    }
    size_ = status.st_size;
#if defined(_WIN32)
    descriptor_ = open(path.c_str(), O_RDONLY | O_BINARY | O_NOINHERIT);
#else
    descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
#endif
    if (descriptor_ < 0) fail("cannot open '", path, "': ", std::strerror(errno), ".");
}

Source::~Source() {
    if (descriptor_ >= 0) close(descriptor_);
}

void Source::read(Range range, char* to) const {
    while (range.size() > 0) {
        const auto wanted = static_cast<unsigned>(std::min<uint64_t>(range.size(), 1 << 30));
        const auto offset = static_cast<off_t>(range.begin);
#if defined(_WIN32)
        const ssize_t count = lseek(descriptor_, offset, SEEK_SET) < 0 ? -1 : ::read(descriptor_, to, wanted);
#else
        const ssize_t count = pread(descriptor_, to, wanted, offset);
#endif
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) fail("cannot read '", path_, "': ", count < 0 ? std::strerror(errno) : "it has shrunk", ".");
        range.begin += count;
        to += count;
    }
}

std::string_view Source::glimpse(Range range) {
    if (range.begin < window_begin_ || std::min(range.end, range.begin + kGlimpse) > window_begin_ + window_.size()) {
        const Range wanted = {range.begin, std::min(size_, range.begin + kWindow)};
        read(wanted, buffer_.data());
        window_ = {buffer_.data(), wanted.size()};
        window_begin_ = wanted.begin;
    }
    return window_.substr(range.begin - window_begin_, range.size());
}

void Source::copy(Range range, void* to) {
    if (range.size() == 0) return;
    if (range.begin >= window_begin_ && range.end <= window_begin_ + window_.size()) {
        std::memcpy(to, window_.data() + (range.begin - window_begin_), range.size());
    } else {
        read(range, static_cast<char*>(to));
    }
}

uint64_t take_varint(Source& source, Range& range) {
    const std::string_view bytes = source.glimpse(range);
    const char* position = bytes.data();
    try {
        const uint64_t value = protozero::decode_varint(&position, position + bytes.size());
        range.begin += position - bytes.data();
        return value;
    } catch (const protozero::exception&) {
        fail_at(range.begin, "a number does not end");
    }
}

bool Fields::next() {
    if (rest_.size() == 0) return false;
    const uint64_t start = rest_.begin;
    const std::string_view bytes = source_->glimpse(rest_);
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    try {
        reader.next();
    } catch (const protozero::exception&) {
        fail_at(start, "there is no valid field");
    }
    number_ = reader.tag();
    wire_type_ = static_cast<uint8_t>(reader.wire_type());
    rest_.begin += bytes.size() - reader.length();

    uint64_t size = width_of(static_cast<Encoding>(wire_type_));
    if (wire_type_ == kDelimited) {
        size = take_varint(*source_, rest_);
    } else if (reader.has_wire_type(protozero::pbf_wire_type::varint)) {
        Range after = rest_;
        varint_ = take_varint(*source_, after);
        size = after.begin - rest_.begin;
    }
    if (size > rest_.size()) fail_at(start, "a field is longer than what is left");
    payload_ = {rest_.begin, rest_.begin + size};
    rest_.begin = payload_.end;
    return true;
}

void Fields::expect(uint8_t wire_type) const {
    if (wire_type_ != wire_type) fail_at(payload_.begin, "a field is of the wrong kind");
}

int64_t Fields::integer() const {
    expect(static_cast<uint8_t>(Encoding::Varint));
    return static_cast<int64_t>(varint_);
}

Range Fields::bytes() const {
    expect(kDelimited);
    return payload_;
}

std::string Fields::text() const {
    std::string raw(bytes().size(), ' '), printable;
    source_->copy(payload_, raw.data());
    printable.reserve(raw.size());
    for (std::string_view rest = raw; !rest.empty();) {
        const size_t length = character_length(rest);
        if (length > 0) {
            printable += rest.substr(0, length);
        } else {
            constexpr std::string_view kDigits = "0123456789abcdef";
            printable += {'\\', 'x', kDigits[static_cast<uint8_t>(rest[0]) >> 4], kDigits[rest[0] & 15]};
        }
        rest.remove_prefix(std::max<size_t>(length, 1));
    }
    return printable;
}

std::string Fields::name() const {
    if (bytes().size() > kLongestName) fail("a name has ", payload_.size(), " bytes; the limit is ", kLongestName, ".");
    return text();
}

Range Fields::numbers(Encoding encoding) const {
    if (wire_type_ != kDelimited) expect(static_cast<uint8_t>(encoding));
    if (encoding != Encoding::Varint && payload_.size() % width_of(encoding) != 0) {
        fail_at(payload_.begin, "a list ends within a number");
    }
    return payload_;
}

void Fields::append_to(std::vector<int64_t>& list, size_t most) const {
    for (Range rest = numbers(Encoding::Varint); rest.size() > 0;) {
        if (list.size() >= most) fail("the list at byte ", payload_.begin, " has more than ", most, " numbers.");
        list.push_back(static_cast<int64_t>(take_varint(*source_, rest)));
    }
}

void Fields::append_to(std::vector<float>& list) const {
    const Range range = numbers(Encoding::Fixed32);
    const size_t before = list.size();
    list.resize(before + range.size() / sizeof(float));
    source_->copy(range, list.data() + before);
}

}  // namespace mh::dnn::onnx
