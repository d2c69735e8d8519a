// How a program under qemu asks plugin.cpp for the number of instructions that its thread has executed.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <stdexcept>

namespace neon {

/// A system call that no kernel has. The plugin answers it by writing the count to the descriptor that it is given.
constexpr int kAskForCount = 0x6D68;

/// The instructions that this thread executes in `work`, and a few dozen for asking.
template <typename Work>
int64_t instructions_in(const Work& work) {
    int ends[2];
    if (pipe(ends) != 0) throw std::runtime_error("there is no pipe for the plugin's answers.");
    syscall(kAskForCount, ends[1]);
    work();
    syscall(kAskForCount, ends[1]);
    close(ends[1]);
    int64_t counts[2] = {};
    const bool is_answered = read(ends[0], counts, sizeof counts) == sizeof counts;
    close(ends[0]);
    if (!is_answered) throw std::runtime_error("nothing counts instructions. Run ./dev bench neon.");
    return counts[1] - counts[0];
}

}  // namespace neon
