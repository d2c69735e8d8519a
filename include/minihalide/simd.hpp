// OpenCV's universal intrinsics, generated at run time for this CPU. See docs/simd.md.
#pragma once

#include <array>
#include <utility>

#include "minihalide/simd/memory.hpp"

namespace mh::simd {

template <typename Signature>
class Function;

/// Machine code with a C signature of numbers and pointers. Copies share it, and any number of threads may call it.
template <typename Result, typename... Arguments>
class Function<Result(Arguments...)> {
public:
    using Plain = Result (*)(Arguments...);
    /// How many functions of one signature can have a pointer() at a time.
    static constexpr int kMostPointers = 128;

    /// Traces `body`, once, with a Number or a Pointer for each argument, and compiles what it did.
    template <typename Body, typename = std::enable_if_t<!std::is_same_v<Body, Function>>>
    explicit Function(const Body& body, const Target& target = {}, SourceLocation where = SourceLocation::here())
        : code_([&] { trace(body, std::index_sequence_for<Arguments...>()); }, target, where) {}
    Function(const Function&) = default;
    Function& operator=(const Function&) = default;
    ~Function() = default;

    Result operator()(Arguments... arguments) const { return call(code_.entry(), arguments...); }

    /// A plain function, which is valid while this object or a copy lives.
    Plain pointer(SourceLocation where = SourceLocation::here()) const& {
        static constexpr auto kDoors = doors(std::make_index_sequence<kMostPointers>());
        return kDoors[code_.place_in(entries_, kMostPointers, where)];
    }
    Plain pointer() const&& = delete;

    /// The assembly, if the target's name has "-listing".
    const std::string& listing() const { return code_.listing(); }

private:
    template <typename Body, size_t... I>
    static void trace(const Body& body, std::index_sequence<I...>) {
        if constexpr (std::is_void_v<Result>) {
            body(Traced<Arguments>(detail::Step::Argument, {}, {I})...);
        } else {
            const Traced<Result> result = body(Traced<Arguments>(detail::Step::Argument, {}, {I})...);
            detail::record(detail::Step::Return, {&result}, {sizeof...(Arguments)});
        }
    }

    static Result call(detail::Entry entry, Arguments... arguments) {
        int64_t words[] = {detail::to_word(arguments)..., 0};
        entry(nullptr, words, 0);
        if constexpr (!std::is_void_v<Result>) return detail::from_word<Result>(words[sizeof...(Arguments)]);
    }

    // The C++ compiler knows the platform's calling convention, so it makes the plain functions: one for each place
    // in a table of entries.
    template <size_t Place>
    static Result door(Arguments... arguments) {
        return call(entries_[Place].load(std::memory_order_acquire), arguments...);
    }
    template <size_t... Places>
    static constexpr std::array<Plain, kMostPointers> doors(std::index_sequence<Places...>) {
        return {&door<Places>...};
    }

    static inline std::atomic<detail::Entry> entries_[kMostPointers] = {};
    detail::Code code_;
};

}  // namespace mh::simd
