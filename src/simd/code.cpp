#include "backend/machine.hpp"
#include "runtime/code_pages.hpp"
#include "runtime/short_lock.hpp"
#include "runtime/target.hpp"
#include "simd/tape.hpp"
#include "support/error.hpp"

namespace mh::simd::detail {

struct Code::Contents {
    explicit Contents(backend::MachineCode& code)
        : pages(code.bytes.data(), code.bytes.size()), listing(std::move(code.listing)) {}
    ~Contents() {
        for (std::atomic<Entry>* place : places) *place = nullptr;
    }
    Contents(const Contents&) = delete;
    Contents& operator=(const Contents&) = delete;

    runtime::CodePages pages;
    std::string listing;
    std::mutex mutex;
    // Each shared library may have a table of its own.
    std::vector<std::atomic<Entry>*> places;
};

Code::Code(const std::function<void()>& trace, const Target& asked, SourceLocation where) {
    const runtime::Target target = runtime::host_target(asked.resolved());
    if (target.backend <= runtime::Backend::Interpreter)
        fail(where, "mh::simd makes machine code, and the target '", name_of(target),
             "' has none. Choose a CPU's target, or write a Kernel, which runs everywhere.");
    vir::Module module;
    vir::Builder instructions(module);
    const std::unique_ptr<vir::Isa> isa = backend::isa_for(instructions, target);
    const Tape tape = record_tape(trace, isa->vector_bytes(), where);
    module.functions.push_back(replay(tape, instructions, *isa, !runtime::parts_products(target)));
    backend::MachineCode code = backend::assemble(module, target, target.has(runtime::kListing));
    contents_ = std::make_shared<Contents>(code);
    entry_ = reinterpret_cast<Entry>(static_cast<char*>(contents_->pages.start()) + code.entry);
}

int Code::place_in(std::atomic<Entry>* table, int size, SourceLocation where) const {
    const runtime::ShortLock lock(contents_->mutex);
    for (int place = 0; place < size; ++place) {
        if (table[place] == entry_) return place;
    }
    for (int place = 0; place < size; ++place) {
        if (Entry vacant = nullptr; !table[place].compare_exchange_strong(vacant, entry_)) continue;
        contents_->places.push_back(table + place);
        return place;
    }
    fail(where, "only ", size, " functions of one signature can have a pointer() at a time. Destroy one, or call the ",
         "simd::Function itself.");
}

const std::string& Code::listing() const { return contents_->listing; }

}  // namespace mh::simd::detail
