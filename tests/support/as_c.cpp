#include "support/as_c.hpp"

#include "support/error.hpp"

namespace mh::test {

bool is_c(const std::string& target) { return target == "c" || target.rfind("c-", 0) == 0; }

}  // namespace mh::test

#ifndef MH_PLAYER

// A cross-build has no C compiler to call.
namespace mh::test {

CCall c_call(const Pipeline&, const std::vector<Buffer<>>&) { MH_UNREACHABLE(); }
CCall c_call(const DynamicKernel&, const std::vector<Argument>&, const std::vector<ImageView>&) { MH_UNREACHABLE(); }
void run_as_c(const CCall&, const std::string&) { MH_UNREACHABLE(); }

}  // namespace mh::test

#else

#include <dlfcn.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "api/slots.hpp"
#include "minihalide/threads.hpp"
#include "support/bits.hpp"

namespace mh::test {
namespace {

struct Way {
    const char *name, *target, *compiler;
    /// Null for a library that is loaded into this process.
    const char* emulator = nullptr;
};

constexpr Way kWays[] = {
    {"c", "host", "cc -std=c99 -pedantic -Wno-overlength-strings -O2 -march=native"},
    {"c-avx2", "x86-64-linux-avx2", "c++ -x c++ -O1 -march=x86-64-v3"},
    {"c-quick", "host", "cc -O0 -march=native"},
    {"c-portable", "arm-64-linux", "cc -O0"},
    {"c-clang", "host", "clang -O2 -march=native"},
    {"c-wide", "hexagon-32-noos-hvx", "clang++ -x c++ -O1"},
    {"c-opencl", "host-opencl", "cc -O1"},
    {"c-riscv", "riscv-64-linux", "riscv64-linux-gnu-gcc -O2 -static", "qemu-riscv64"},
    {"c-hexagon", "hexagon-32-noos-hvx",
     "clang-16 --target=hexagon-unknown-linux-musl -mv67 -mhvx -mhvx-length=128b -O2 -ffreestanding -nostdlib "
     "-static -fuse-ld=lld -Wno-unused-command-line-argument",
     "qemu-hexagon"},
};

std::string read_file(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

Buffer<> buffer_of(const ImageView& view) {
    const Type type = type_of_depth(view.shape.depth);
    const auto elements = [&](int64_t bytes) { return static_cast<int>(bytes / type.bytes()); };
    const RawDimension shape[] = {{0, view.shape.width, elements(view.pixel_step)},
                                  {0, view.shape.height, elements(view.row_step)},
                                  {0, view.shape.channels, elements(view.channel_step)}};
    return {type, const_cast<void*>(view.data), view.shape.channels == 1 ? 2 : 3, shape};
}

int64_t word_of(const CCall::Value& value, const std::string& header, size_t place) {
    if (!value.number) return value.word;
    const bool is_real = value.number->kind == Argument::Kind::Real;
    const double real = is_real ? value.number->real : static_cast<double>(value.number->integer);
    const auto is = [&](const char* type) { return header.find(concat(type, " p", place, ",")) != std::string::npos; };
    if (is("float")) return bit_cast<uint32_t>(static_cast<float>(real));
    return is("double") ? bit_cast<int64_t>(real) : is_real ? static_cast<int64_t>(real) : value.number->integer;
}

}  // namespace

CCall c_call(const Pipeline& pipeline, const std::vector<PipelineArgument>& inputs,
             const std::vector<detail::CallArgument>& arguments) {
    CCall call;
    call.write = [=](const std::string& stem, const Target& target) {
        pipeline.compile_to_c(stem + ".c", inputs, "generated", target);
        pipeline.compile_to_header(stem + ".h", inputs, "generated", target);
    };
    for (const detail::CallArgument& argument : arguments) {
        call.values.push_back(argument.is_buffer
                                  ? CCall::Value{Buffer<>(*static_cast<const RawBuffer*>(argument.address))}
                                  : CCall::Value{{}, {}, api::word_at(argument.address, argument.type)});
    }
    return call;
}

CCall c_call(const Pipeline& pipeline, const std::vector<Buffer<>>& outputs) {
    const std::vector<PipelineArgument> inputs = pipeline.infer_arguments();
    CCall call = c_call(pipeline, inputs, {});
    for (const PipelineArgument& input : inputs)
        call.values.push_back(
            {input.is_buffer() ? Buffer<>(input.parameter->buffer->raw) : Buffer<>(), {}, input.parameter->word});
    for (const Buffer<>& output : outputs) call.values.push_back({output});
    return call;
}

CCall c_call(const DynamicKernel& kernel, const std::vector<Argument>& arguments,
             const std::vector<ImageView>& outputs) {
    CCall call;
    std::vector<ImageType> types;
    for (const Argument& argument : arguments) {
        const bool is_image = argument.kind == Argument::Kind::Image;
        call.values.push_back(is_image ? CCall::Value{buffer_of(argument.view)} : CCall::Value{{}, argument});
        if (is_image) types.push_back({argument.view.shape.depth, argument.view.shape.channels});
    }
    for (const ImageView& output : outputs) call.values.push_back({buffer_of(output)});
    call.write = [=](const std::string& stem, const Target& target) {
        kernel.compile_to_c(stem + ".c", types, "generated", target);
        kernel.compile_to_header(stem + ".h", types, "generated", target);
    };
    return call;
}

struct CFunction::State {
    State(const State&) = delete;
    explicit State(const Way& way) : way(way), folder(std::filesystem::temp_directory_path() / "minihalide-XXXXXX") {
        MH_ASSERT(mkdtemp(folder.data()));
    }
    ~State() {
        if (!std::getenv("MH_KEEP_C")) std::filesystem::remove_all(folder);
    }

    void run(const std::string& command) const {
        if (std::system(concat("cd '", folder, "' && ", command, " 2>log").c_str()) != 0)
            fail({}, "'", command, "' failed in ", folder, ":\n", read_file(folder + "/log").substr(0, 2000));
    }

    // tests/aot/player.c describes the file.
    int emulate(const CCall& call) const {
        std::vector<int64_t> job{static_cast<int64_t>(call.values.size()), num_threads()};
        std::vector<size_t> starts;
        for (const CCall::Value& value : call.values) {
            const RawBuffer* raw = value.buffer.defined() ? value.buffer.raw_buffer() : nullptr;
            job.push_back(raw ? raw->dimensions : -1);
            job.push_back(raw ? bit_cast<int32_t>(raw->type) : word_of(value, header, starts.size()));
            for (int d = 0; raw && d < raw->dimensions; ++d)
                job.insert(job.end(), {raw->dim[d].min, raw->dim[d].extent, raw->dim[d].stride});
            if (raw)
                job.insert(job.end(), {raw->host - raw->begin(), static_cast<int64_t>(raw->size_in_bytes() / 8 + 1)});
            starts.push_back(job.size());
            if (!raw) continue;
            job.resize(job.size() + job.back());
            std::memcpy(&job[starts.back()], raw->begin(), raw->size_in_bytes());
        }
        std::ofstream(folder + "/job", std::ios::binary)
            .write(reinterpret_cast<char*>(job.data()), static_cast<int64_t>(8 * job.size()));
        run(concat(way.emulator, " ./built <job >done"));
        const std::string done = read_file(folder + "/done");
        MH_ASSERT(done.size() == 8 * job.size());
        for (size_t i = 0; i < starts.size(); ++i) {
            const RawBuffer* raw = call.values[i].buffer.defined() ? call.values[i].buffer.raw_buffer() : nullptr;
            // Inputs may be read-only.
            if (raw && std::memcmp(raw->begin(), &done[8 * starts[i]], raw->size_in_bytes()) != 0)
                std::memcpy(raw->begin(), &done[8 * starts[i]], raw->size_in_bytes());
        }
        return static_cast<signed char>(done[0]);
    }

    const Way& way;
    std::string folder, header;
    void* library = nullptr;
};

CFunction::CFunction(const CCall& call, const std::string& way) {
    const Way* found =
        std::find_if(std::begin(kWays), std::end(kWays), [&](const Way& each) { return way == each.name; });
    if (found == std::end(kWays)) fail({}, "'", way, "' is not among the ways to compile C in as_c.cpp.");
    const auto state = std::make_shared<State>(*found);
    call.write(state->folder + "/generated", Target(found->target));
    state->header = read_file(state->folder + "/generated.h");
    state->run(concat(found->compiler, " -Wall -Wextra -Werror -I. generated.c -o built ",
                      !found->emulator     ? "-DMH_PTHREADS -pthread -shared -fPIC -Wl,-Bsymbolic -lm"
                      : way == "c-hexagon" ? "'" MH_PLAYER "'"
                                           : "'" MH_PLAYER "' -lm"));
    if (!found->emulator) {
        state->library = dlopen((state->folder + "/built").c_str(), RTLD_NOW);
        if (!state->library) fail({}, static_cast<const char*>(dlerror()));
    }
    state_ = state;
}

void* CFunction::address_of(const char* name) const { return dlsym(state_->library, name); }

int CFunction::operator()(const CCall& call) const {
    if (state_->way.emulator) return state_->emulate(call);
    std::vector<int64_t> words(call.values.size());
    std::vector<const void*> addresses(words.size());
    for (size_t i = 0; i < words.size(); ++i) {
        const CCall::Value& value = call.values[i];
        words[i] = word_of(value, state_->header, i);
        addresses[i] = value.buffer.defined() ? static_cast<const void*>(value.buffer.raw_buffer()) : &words[i];
    }
    bit_cast<int (*)(int)>(address_of("halide_set_num_threads"))(num_threads());
    return bit_cast<int (*)(const void**)>(address_of("generated_argv"))(addresses.data());
}

std::string CFunction::assembly() const {
    state_->run(concat(state_->way.compiler, " -S generated.c"));
    return read_file(state_->folder + "/generated.s");
}

void run_as_c(const CCall& call, const std::string& way) {
    if (const int code = CFunction(call, way)(call); code != 0)
        fail({}, "the generated function gave the code ", code, ".");
}

}  // namespace mh::test

#endif
