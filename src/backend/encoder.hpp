// What the emitters do alike with asmjit.
#pragma once

#include <asmjit/core.h>

#include "backend/allocator.hpp"
#include "backend/machine.hpp"
#include "support/error.hpp"

namespace mh::backend {

template <typename Assembler>
class AsmjitEncoder : public Emitter, asmjit::ErrorHandler {
public:
    AsmjitEncoder(asmjit::Arch arch, const vir::Module& module, bool wants_listing) {
        if (holder_.init(asmjit::Environment(arch)) != asmjit::kErrorOk) throw std::bad_alloc();
        holder_.setErrorHandler(this);
        if (wants_listing) holder_.setLogger(&logger_);
        if (holder_.attach(&as_) != asmjit::kErrorOk) throw std::bad_alloc();
        pool_ = as_.newLabel();
        for (size_t i = 0; i < module.functions.size(); ++i) entries_.push_back(as_.newLabel());
    }

    /// The functions, and then the pool of constants.
    MachineCode encode(vir::Module& module) {
        MachineCode code;
        for (vir::Function& function : module.functions) code.inner_spills += allocate_and_emit(function, *this);
        if (error_ == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
        code.entry = holder_.labelOffset(entries_[0]);
        code.listing.assign(logger_.data(), logger_.dataSize());
        holder_.resetLogger();
        as_.align(asmjit::AlignMode::kData, 64);
        as_.bind(pool_);
        as_.embed(module.pool.data(), module.pool.size());
        if (error_ == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
        if (error_ != asmjit::kErrorOk) throw_internal_error(failure_.c_str(), __FILE_NAME__, __LINE__);
        const asmjit::CodeBuffer& buffer = holder_.textSection()->buffer();
        code.bytes.assign(buffer.data(), buffer.data() + buffer.size());
        return code;
    }

    Label new_label() override { return as_.newLabel().id(); }

private:
    void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* /*origin*/) override {
        if (error_ != asmjit::kErrorOk) return;
        error_ = error;
        if (error != asmjit::kErrorOutOfMemory) failure_ = message;
    }

    asmjit::Error error_ = asmjit::kErrorOk;
    std::string failure_;
    asmjit::StringLogger logger_;
    asmjit::CodeHolder holder_;

protected:
    Assembler as_;
    asmjit::Label pool_;
    std::vector<asmjit::Label> entries_;
    size_t functions_done_ = 0;
};

}  // namespace mh::backend
