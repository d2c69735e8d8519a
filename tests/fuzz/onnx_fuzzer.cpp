// Whatever the bytes, the ONNX reader throws an Error or gives a sound model.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "dnn/reader_checks.hpp"
#include "onnx/reader.hpp"

namespace {

using namespace mh::onnx_writer;

void write(const std::string& path, const std::string& bytes) { std::ofstream(path, std::ios::binary) << bytes; }

template <typename Read>
void check(Read read) {
    try {
        const std::string broken = mh::dnn::broken_promise(read());
        if (broken.empty()) return;
        std::fprintf(stderr, "%s\n", broken.c_str());
        std::abort();
    } catch (const mh::Error&) {
        return;
    }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

/// Writes the first inputs, and a weight file, into the working folder.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    std::filesystem::create_directories("corpus");
    std::filesystem::create_directories("net");
    write("net/w", std::string(64, '\2'));
    write("corpus/varied", mh::dnn::varied_model());
    write("corpus/external", model(initializer("a", kFloat, {2}, external("w", "4", "8")) +
                                   initializer("b", kBool, {60}, external("w")) + output("a") + output("b")));
    // Its fields straddle the end of the reader's window.
    write("corpus/long", field(6, std::string(8000, '\0')) + mh::dnn::varied_model());
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    // A file is slower, so it takes only what may need one.
    const std::string bytes(data, data + size);
    if (size > 8192 || bytes.find("location") != std::string::npos) {
        std::remove("net/model.onnx");
        write("net/model.onnx", bytes);
        check([] { return mh::dnn::read_model("net/model.onnx"); });
    } else {
        check([&] { return mh::dnn::read_model(data, size); });
    }
    return 0;
}

// NOLINTEND(readability-identifier-naming)
