// Protobuf fields of a file that is never in memory as a whole, so that weights go straight to their own places.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mh::dnn::onnx {

/// Some bytes of a Source.
struct Range {
    uint64_t begin = 0, end = 0;

    uint64_t size() const { return end - begin; }
};

/// A regular file, or bytes that outlive it. A file is not mapped, since one that shrank would kill the process.
class Source {
public:
    explicit Source(const std::string& path);
    explicit Source(std::string_view bytes) : size_(bytes.size()), window_(bytes) {}
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    ~Source();

    Range all() const { return {0, size_}; }
    /// The first bytes of a range, at least kGlimpse if it has them. They last until the next call.
    std::string_view glimpse(Range range);
    void copy(Range range, void* to);

    static constexpr uint64_t kGlimpse = 64;

private:
    void read(Range range, char* to) const;

    std::string path_;
    int descriptor_ = -1;
    uint64_t size_ = 0;
    std::vector<char> buffer_;
    std::string_view window_;
    uint64_t window_begin_ = 0;
};

/// How the numbers of a field are written.
enum class Encoding : uint8_t { Varint = 0, Fixed64 = 1, Fixed32 = 5 };

/// Walks over the fields of one message. Everything throws if the bytes are not of the kind that is asked for.
class Fields {
public:
    Fields(Source& source, Range range) : source_(&source), rest_(range) {}

    /// Steps to the next field, if there is one.
    bool next();
    uint32_t number() const { return number_; }
    /// The fields that are still to come.
    Range rest() const { return rest_; }

    int64_t integer() const;
    Range bytes() const;
    Fields message() const { return {*source_, bytes()}; }
    /// Printable UTF-8: any other byte is spelled \xNN.
    std::string text() const;
    /// The same, of a bounded length.
    std::string name() const;
    /// The bytes of one number of a repeated field, or of several that are packed.
    Range numbers(Encoding encoding) const;
    /// Adds those numbers to a list.
    void append_to(std::vector<int64_t>& list, size_t most) const;
    void append_to(std::vector<float>& list) const;

private:
    void expect(uint8_t wire_type) const;

    Source* source_;
    Range rest_, payload_;
    uint32_t number_ = 0;
    uint8_t wire_type_ = 0;
    uint64_t varint_ = 0;
};

/// Takes a varint off the front of a range.
uint64_t take_varint(Source& source, Range& range);

}  // namespace mh::dnn::onnx
