#include "driver/host_code.hpp"

#include "interp/loop_interpreter.hpp"

namespace mh::driver {

HostCode::HostCode(const backend::MachineCode& code, ir::LoopNest nest, std::shared_ptr<const Compilation> compilation,
                   const runtime::Target& target, int depth)
    : poisons_(target.has(runtime::kPoisonScratch)), depth_(depth) {
    if (code.bytes.empty()) {
        nest_ = std::move(nest);
        compilation_ = std::move(compilation);
        return;
    }
    pages_.emplace(code.bytes.data(), code.bytes.size());
    entry_ = reinterpret_cast<runtime::Body>(static_cast<char*>(pages_->start()) + code.entry);
}

int HostCode::interpret(const int64_t* slots) const {
    int status = 0;
    with_stack_for(depth_, [&] { status = interp::run_loop_nest(nest_, slots, poisons_, depth_ > 1024); });
    return status;
}

}  // namespace mh::driver
