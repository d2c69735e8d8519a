// A kernel's traces, and finding the one for a call without a lock.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>

#include "api/traced_kernel.hpp"
#include "runtime/fork_safe_lock.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh {
namespace api {
namespace {

std::atomic<uint64_t> kernel_count{0};

/// Notes, until it is destroyed, that this thread runs a body. To call its own kernel that would wait for itself.
class RunningBody {
public:
    RunningBody(const KernelBody& body, SourceLocation where) : body_(body), outer_(innermost) {
        for (const RunningBody* running = outer_; running; running = running->outer_) {
            if (&running->body_ != &body) continue;
            fail(where, "this Kernel is called from its own body. Put what they share in a function over Images.");
        }
        innermost = this;
    }
    ~RunningBody() { innermost = outer_; }
    RunningBody(const RunningBody&) = delete;
    RunningBody& operator=(const RunningBody&) = delete;

private:
    static inline thread_local const RunningBody* innermost = nullptr;
    const KernelBody& body_;
    const RunningBody* outer_;
};

}  // namespace

class KernelState {
public:
    const uint64_t identity = ++kernel_count;

    [[gnu::cold]] KernelState(std::unique_ptr<KernelBody> body, SourceLocation where)
        : body_(std::move(body)), definition_(where), body_lock_(std::make_shared<std::atomic<int>>(0)) {
        if (!body_) fail(where, "a Kernel needs a body.");
        for (const Expr& parameter : body_->parameters()) {
            if (parameter.defined() && parameter.node()->op != Op::Param) {
                fail(where, "a Kernel's scalar parameter must be a Param, but is ", to_string(parameter), ".");
            }
            scalars_.push_back(parameter.defined() ? parameter.node()->parameter : nullptr);
            if (scalars_.back()) scalars_.back()->is_kernel_argument = true;
        }
    }

    [[gnu::cold]] KernelState(const KernelState& other, std::shared_ptr<const KernelScheduler> scheduler)
        : body_(other.body_),
          definition_(other.definition_),
          scalars_(other.scalars_),
          body_lock_(other.body_lock_),
          scheduler_(std::move(scheduler)) {}

    [[gnu::cold]] ~KernelState() { delete newest_.load(); }
    KernelState(const KernelState&) = delete;
    KernelState& operator=(const KernelState&) = delete;

    const TracedKernel& traced_for(const Argument* const* arguments, int count, SourceLocation where,
                                   bool is_windowed = false) {
        check_arguments(arguments, count, where);
        for (int i = 0; is_windowed && i < count; ++i) {
            if (!scalars_[i]) whole_shape(arguments[i]->view, where);  // for its check
        }
        const TracedKernel* found = find(arguments, is_windowed);
        return found ? *found : trace(arguments, is_windowed, where);
    }

    [[gnu::cold]] const TracedKernel& traced_for(const std::vector<ImageType>& images, SourceLocation where) {
        const size_t wanted = std::count(scalars_.begin(), scalars_.end(), nullptr);
        if (images.size() != wanted)
            fail(where, "the kernel takes ", wanted, " image(s), but was given ", images.size(), " type(s).");
        std::vector<Argument> arguments(scalars_.size(), 0);
        std::vector<const Argument*> addresses(scalars_.size());
        for (size_t i = 0, next = 0; i < scalars_.size(); ++i) {
            addresses[i] = &arguments[i];
            if (scalars_[i]) continue;
            ImageView view;
            view.data = this;
            view.shape = {1, 1, images[next].channels, images[next].depth};
            arguments[i] = view;
            ++next;
        }
        return traced_for(addresses.data(), static_cast<int>(addresses.size()), where);
    }

    [[gnu::noinline]] void check_and_call(runtime::Target target, bool follows, const Argument* const* arguments,
                                          int argument_count, Destination* const* results, int result_count,
                                          RecentCall* recent, SourceLocation where) {
        const TracedKernel& kernel = traced_for(arguments, argument_count, where);
        for (int i = 0; follows && i < argument_count; ++i) follow(*arguments[i], target);
        for (int i = 0; follows && i < result_count; ++i) follow(results[i]->view, target);
        std::optional<RecentCall> unremembered;
        RecentCall& record = recent ? *recent : unremembered.emplace();
        record.checked.reset();
        record.identity = identity;
        kernel.call(target, arguments, results, result_count, record, where);
    }

    // Reading the environment would take longer than a small call, so it is read once.
    runtime::Target default_target(SourceLocation where) {
        if (!has_default_target_.load(std::memory_order_acquire)) read_default_target(where);
        return default_target_;
    }

    /// That of the device which has an array, if one has and MH_TARGET names none. Call it after default_target.
    void follow(const ImageView& view, runtime::Target& target) const {
        if (is_default_named_ || (!view.memory && !(view.storage && view.storage->is_on_device()))) return;
        if (resident_of(view).present_queue()) target = {runtime::Backend::OpenCl};
    }

    void follow(const Argument& argument, runtime::Target& target) const {
        if (argument.kind == Argument::Kind::Image) follow(argument.view, target);
    }

    void cancel() const {
        for (const Entry* entry = newest_.load(); entry; entry = entry->older.get()) entry->kernel.cancel();
    }

    int compile_count() const {
        int count = 0;
        for (const Entry* entry = newest_.load(); entry; entry = entry->older.get()) {
            count += entry->kernel.compile_count();
        }
        return count;
    }

private:
    struct Entry {
        TracedKernel kernel;
        std::unique_ptr<const Entry> older;
    };

    void check_arguments(const Argument* const* arguments, int count, SourceLocation where) const {
        if (count != static_cast<int>(scalars_.size())) {
            fail(where, "the kernel takes ", scalars_.size(), " argument(s), but was given ", count, ".");
        }
        for (int i = 0; i < count; ++i) {
            const bool is_image = arguments[i]->kind == Argument::Kind::Image;
            if (is_image == (scalars_[i] != nullptr)) {
                fail(where, "argument ", i + 1, " must be ",
                     is_image ? "a number, but is an image." : "an image, but is a number.");
            }
            if (is_image) check_image(arguments[i]->view, i, where);
        }
    }

    static void check_image(const ImageView& view, int index, SourceLocation where) {
        if (view.wrong_rank >= 0) {
            fail(where, "argument ", index + 1, " has ", view.wrong_rank,
                 " dimension(s), but an image has rows, columns and perhaps channels. Reshape or slice it.");
        }
        if (!view.data || view.shape.width < 1 || view.shape.height < 1 || view.shape.channels < 1) {
            fail(where, "argument ", index + 1, " is an empty image. Check that it was loaded or allocated.");
        }
    }

    const TracedKernel* find(const Argument* const* arguments, bool is_windowed) const {
        for (const Entry* entry = newest_.load(std::memory_order_acquire); entry; entry = entry->older.get()) {
            if (entry->kernel.matches(arguments, is_windowed)) return &entry->kernel;
        }
        return nullptr;
    }

    [[gnu::cold, gnu::noinline]] const TracedKernel& trace(const Argument* const* arguments, bool is_windowed,
                                                           SourceLocation where) {
        const RunningBody running(*body_, where);
        const runtime::ForkSafeLock lock(*body_lock_);
        if (const TracedKernel* found = find(arguments, is_windowed)) return *found;
        auto* entry = within_memory(where, [&] {
            return new Entry{
                TracedKernel(*body_, scheduler_.get(), scalars_, arguments, is_windowed, definition_, where), nullptr};
        });
        entry->older.reset(newest_.load());
        newest_.store(entry, std::memory_order_release);
        return entry->kernel;
    }

    [[gnu::cold, gnu::noinline]] void read_default_target(SourceLocation where) {
        const runtime::ForkSafeLock lock(target_lock_);
        if (has_default_target_) return;
        default_target_ = get_jit_target_from_environment(where).resolved();
        const char* name = std::getenv("MH_TARGET");
        is_default_named_ = name && *name;
        has_default_target_ = true;
    }

    std::shared_ptr<KernelBody> body_;
    SourceLocation definition_;
    /// One per parameter; null for an image.
    std::vector<graph::ParameterPtr> scalars_;
    /// It goes with the body, which only one thread may run at a time.
    std::shared_ptr<std::atomic<int>> body_lock_;
    std::shared_ptr<const KernelScheduler> scheduler_;
    /// It owns the list, which only grows.
    std::atomic<const Entry*> newest_{nullptr};
    std::atomic<bool> has_default_target_{false};
    std::atomic<int> target_lock_{0};
    runtime::Target default_target_;
    bool is_default_named_ = false;
};

}  // namespace api

KernelBody::~KernelBody() = default;

DynamicKernel::DynamicKernel(std::unique_ptr<KernelBody> body, SourceLocation where)
    : state_(std::make_shared<api::KernelState>(std::move(body), where)) {}

DynamicKernel DynamicKernel::on(const Target& target) const {
    DynamicKernel copy = *this;
    copy.target_ = target;
    copy.has_target_ = true;
    return copy;
}

DynamicKernel DynamicKernel::scheduled_by(std::shared_ptr<const KernelScheduler> scheduler) const {
    DynamicKernel copy = *this;
    copy.state_ = std::make_shared<api::KernelState>(*state_, std::move(scheduler));
    return copy;
}

runtime::Target DynamicKernel::target_for(const Argument* const* arguments, int argument_count,
                                          SourceLocation where) const {
    if (has_target_) return target_.resolved();
    runtime::Target target = state_->default_target(where);
    for (int i = 0; i < argument_count; ++i) state_->follow(*arguments[i], target);
    return target;
}

void DynamicKernel::call(const Argument* const* arguments, int argument_count, Destination* const* results,
                         int result_count, SourceLocation where) const {
    const runtime::Target target = has_target_ ? target_.resolved() : state_->default_target(where);
    // Calls of one kernel on a few sizes, such as the levels of a pyramid, are remembered side by side.
    uint64_t hash = state_->identity;
    if (argument_count > 0 && arguments[0]->kind == Argument::Kind::Image) {
        const ImageShape& shape = arguments[0]->view.shape;
        hash += (shape.width * 0x10003ULL + shape.height) << 20 ^ (shape.channels * 16ULL + shape.depth) << 10;
    }
    const api::RecentCallPlace place(hash);
    api::RecentCall* recent = place.get();
    if (recent && recent->identity == state_->identity && recent->checked.is_set() &&
        recent->checked.key().target() == target &&
        recent->kernel->repeat(*recent, arguments, argument_count, results, result_count, where)) {
        return;
    }
    state_->check_and_call(target, !has_target_, arguments, argument_count, results, result_count, recent, where);
}

std::string DynamicKernel::explain(const Argument* const* arguments, int argument_count, SourceLocation where) const {
    return executable(arguments, argument_count, where)->explain();
}

std::vector<ImageShape> DynamicKernel::result_shapes(const Argument* const* arguments, int argument_count,
                                                     SourceLocation where) const {
    std::vector<int64_t> slots;
    return state_->traced_for(arguments, argument_count, where).result_shapes(arguments, slots, where);
}

std::shared_ptr<const driver::Executable> DynamicKernel::executable(const Argument* const* arguments,
                                                                    int argument_count, SourceLocation where) const {
    const runtime::Target target = target_for(arguments, argument_count, where);
    return state_->traced_for(arguments, argument_count, where).executable(target, arguments, where);
}

std::vector<ImageView> DynamicKernel::windows_read(const Argument* const* arguments, int argument_count,
                                                   const std::vector<ImageView>& results, SourceLocation where) const {
    const runtime::Target target = target_for(arguments, argument_count, where);
    return state_->traced_for(arguments, argument_count, where, true).windows_read(target, arguments, results, where);
}

void DynamicKernel::call_in_windows(const Argument* const* arguments, int argument_count,
                                    const std::vector<ImageView>& results, SourceLocation where) const {
    const runtime::Target target = target_for(arguments, argument_count, where);
    state_->traced_for(arguments, argument_count, where, true).call_in_windows(target, arguments, results, where);
}

const api::TracedKernel& DynamicKernel::traced_for(const std::vector<ImageType>& images, SourceLocation where) const {
    return state_->traced_for(images, where);
}

void DynamicKernel::cancel() const { state_->cancel(); }

int DynamicKernel::compile_count() const { return state_->compile_count(); }

}  // namespace mh
