// A plugin for qemu that counts executed instructions. Debian has no header for plugins, so this declares what it uses.
#include <cstdlib>

#include "bench/neon/counter.hpp"

namespace {

// Each thread of the program is one of qemu's.
thread_local int64_t executed = 0;

void on_block(unsigned /*cpu*/, void* length) { executed += reinterpret_cast<intptr_t>(length); }

void on_system_call(uint64_t /*plugin*/, unsigned /*cpu*/, int64_t number, uint64_t descriptor, uint64_t, uint64_t,
                    uint64_t, uint64_t, uint64_t, uint64_t, uint64_t) {
    if (number == neon::kAskForCount && write(static_cast<int>(descriptor), &executed, sizeof executed) < 0)
        std::abort();
}

}  // namespace

extern "C" {

size_t qemu_plugin_tb_n_insns(const void* block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*)(uint64_t plugin, void* block));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, decltype(&on_block), int flags, intptr_t data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, decltype(&on_system_call));

int qemu_plugin_version = 1;

int qemu_plugin_install(uint64_t plugin, const void* /*system*/, int /*argc*/, char** /*argv*/) {
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, [](uint64_t, void* block) {
        qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, 0, static_cast<intptr_t>(qemu_plugin_tb_n_insns(block)));
    });
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    return 0;
}
}
