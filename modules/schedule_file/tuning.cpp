// The search: from the automatic schedule, one move at a time, each candidate timed against the best so far.
#include "minihalide/tuning.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <set>

#include "document.hpp"
#include "moves.hpp"

namespace mh {
namespace schedule_file {
namespace {

using Clock = std::chrono::steady_clock;

// A smaller gain is within what the placement of code and data changes.
constexpr double kWinningRatio = 0.97;
// When no single move wins, so many of the best losers are tried in pairs.
constexpr size_t kPairedMoves = 12;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

double quantile(std::vector<double> values, double fraction) {
    std::sort(values.begin(), values.end());
    return values[static_cast<size_t>(fraction * static_cast<double>(values.size()))];
}

/// A dense result in memory of its own.
class Result final : public Destination {
public:
    std::vector<uint8_t> bytes;

    bool replace(const ImageShape& shape, SourceLocation where) override {
        // As arrays' own allocators align it, since the time depends on that.
        constexpr size_t kAlignment = 64;
        view.shape = shape;
        view.channel_step = shape.depth == DEPTH_16F ? 2 : type_of_depth(shape.depth, where).bytes();
        view.pixel_step = view.channel_step * shape.channels;
        view.row_step = view.pixel_step * shape.width;
        bytes.resize(size() + kAlignment);
        view.data = bytes.data() + (-reinterpret_cast<uintptr_t>(bytes.data()) & (kAlignment - 1));
        return true;
    }

    uint8_t* begin() { return bytes.data() + (static_cast<const uint8_t*>(view.data) - bytes.data()); }
    size_t size() const { return static_cast<size_t>(view.row_step) * view.shape.height; }
};

/// Calls kernels on the user's arguments, all into the same results.
class Caller {
public:
    Caller(const std::vector<Argument>& arguments, int result_count, SourceLocation where)
        : results_(result_count), where_(where) {
        for (const Argument& argument : arguments) arguments_.push_back(&argument);
        for (Result& result : results_) destinations_.push_back(&result);
    }

    void call(const DynamicKernel& kernel) {
        kernel.call(arguments_.data(), static_cast<int>(arguments_.size()), destinations_.data(),
                    static_cast<int>(destinations_.size()), where_);
    }

    void take_as_reference(const DynamicKernel& kernel) {
        call(kernel);
        for (Result& result : results_) expected_.emplace_back(result.begin(), result.begin() + result.size());
    }

    bool agrees(const DynamicKernel& kernel) {
        // No byte is right until the kernel has written it.
        for (size_t i = 0; i < results_.size(); ++i)
            std::transform(expected_[i].begin(), expected_[i].end(), results_[i].begin(), std::bit_not<uint8_t>());
        call(kernel);
        return std::equal(expected_.begin(), expected_.end(), results_.begin(), [](const auto& bytes, Result& result) {
            return std::equal(bytes.begin(), bytes.end(), result.begin());
        });
    }

private:
    std::vector<const Argument*> arguments_;
    std::vector<Result> results_;
    std::vector<Destination*> destinations_;
    std::vector<std::vector<uint8_t>> expected_;
    SourceLocation where_;
};

/// Other depths and channel counts trace other functions, which the file would not fit.
class TunedScheduler final : public KernelScheduler {
public:
    TunedScheduler(ScheduleFile file, const std::vector<Argument>& arguments) : file_(std::move(file)) {
        for (const Argument& argument : arguments) types_.push_back(type_of(argument));
    }

    bool covers(const Argument* const* arguments) const override {
        return std::equal(types_.begin(), types_.end(), arguments,
                          [](const auto& type, const Argument* argument) { return type == type_of(*argument); });
    }
    void schedule(const Pipeline& pipeline) const override { file_.apply(pipeline); }

private:
    static std::pair<int, int> type_of(const Argument& argument) {
        if (argument.kind != Argument::Kind::Image) return {};
        return {argument.view.shape.depth, argument.view.shape.channels};
    }

    ScheduleFile file_;
    std::vector<std::pair<int, int>> types_;
};

/// The moves are those of a CPU's loops, and a device would ignore them.
std::vector<ScheduleView> without_gpu_loops(std::vector<ScheduleView> functions, SourceLocation where) {
    for (const ScheduleView& function : functions) {
        for (const ScheduleView::Definition& definition : function.definitions) {
            const auto is_plain = [](const ScheduleView::Loop& loop) { return loop.role == loop.NoRole; };
            if (std::all_of(definition.loops.begin(), definition.loops.end(), is_plain)) continue;
            throw Error(
                "cannot tune a kernel that runs on OpenCL or has GPU directives. Tune it on a CPU target, or edit the "
                "schedule that ScheduleFile::of gives.",
                where);
        }
    }
    return functions;
}

struct Contender {
    DynamicKernel kernel;
    ScheduleFile file;
};

class Search {
public:
    /// The kernel has the automatic schedule.
    Search(const DynamicKernel& kernel, const std::vector<Argument>& arguments, int result_count,
           const TuneOptions& options, SourceLocation where)
        : arguments_(arguments),
          options_(options),
          where_(where),
          caller_(arguments, result_count, where),
          plans_(without_gpu_loops(compiled_schedule(kernel, arguments, where), where)),
          plan_(plans_.initial()),
          automatic_{kernel, ScheduleFile::parse(write_document(plans_.functions(), where))},
          best_(automatic_),
          report_{automatic_.file},
          seen_{automatic_.file.text()} {}

    Tuning run(DynamicKernel& kernel) {
        caller_.take_as_reference(automatic_.kernel);
        calibrate();
        while (try_single_moves() || try_pairs()) {
        }
        confirm();
        report_.elapsed_seconds = seconds_since(start_);
        kernel = best_.kernel;
        return report_;
    }

private:
    struct Outcome {
        /// The challenger's time over the holder's, and the holder's time.
        double ratio, holder_seconds;
        bool wins;
    };

    double sample(const Contender& contender) {
        const std::function<void()> run = [&] { caller_.call(contender.kernel); };
        double total = 0;
        const Clock::time_point start = Clock::now();
        for (int i = 0; i < batch_; ++i)
            options_.measure ? void(total += options_.measure(contender.file, run)) : run();
        return (options_.measure ? total : seconds_since(start)) / batch_;
    }

    void calibrate() {
        constexpr double kShortestSample = 1e-4;
        const double once = std::min({sample(automatic_), sample(automatic_), sample(automatic_)});
        if (!(once > 0 && std::isfinite(once)))
            throw Error("'measure' gave " + std::to_string(once) + ", but must give a positive time.", where_);
        batch_ = static_cast<int>(std::clamp(kShortestSample / once, 1.0, 1000.0));
        rounds_ = static_cast<int>(std::clamp(options_.seconds / (40 * once), 9.0, 31.0));
        report_.automatic_seconds = report_.best_seconds = batch_ > 1 ? sample(automatic_) : once;
    }

    /// They take turns, so that each ratio is of two times under the same load. A clear loser is dropped early.
    Outcome race(const Contender& challenger, const Contender& holder) {
        std::vector<double> ratios, held;
        for (int round = 1; round <= rounds_; ++round) {
            const double before = round % 2 == 0 ? sample(challenger) : 0;
            held.push_back(sample(holder));
            ratios.push_back((round % 2 == 0 ? before : sample(challenger)) / held.back());
            const double hopeless = round == 1 ? 3 : round == 2 ? 1.1 : round < 7 ? 0.99 : kWinningRatio;
            if (quantile(ratios, 0.4) > hopeless) break;
        }
        const double ratio = quantile(ratios, 0.5);
        return {ratio, quantile(held, 0.5), ratio < kWinningRatio && quantile(ratios, 0.75) < 1};
    }

    /// Compiles and checks. Nothing for a plan that cannot be used, or that was tried before and so is not counted.
    std::optional<Contender> prepare(const Plan& plan, const std::string& description) {
        std::string text, fault;
        std::optional<Contender> candidate;
        try {
            text = write_document(plans_.schedule(plan), where_);
            if (!seen_.insert(text).second) return {};
            const ScheduleFile file = ScheduleFile::parse(text);
            candidate = {automatic_.kernel.scheduled_by(std::make_shared<TunedScheduler>(file, arguments_)), file};
            if (!caller_.agrees(candidate->kernel)) fault = "the result differs.";
        } catch (const InternalError& error) {
            fault = error.what();
        } catch (const Error& error) {
            report_.refusals.push_back(description + ": " + error.what());
            candidate.reset();
        }
        ++report_.candidates;
        if (fault.empty()) return candidate;
        report_.faults.push_back(description + ": " + fault + "\n" + text);
        return {};
    }

    bool is_over() const { return is_cancelled_ || seconds_since(start_) >= options_.seconds; }

    bool try_move(const Move& move) {
        Plan plan = plan_;
        move.apply(plan);
        const int earlier = report_.candidates;
        const std::optional<Contender> candidate = prepare(plan, move.description);
        if (report_.candidates == earlier) return false;
        const Outcome outcome = candidate ? race(*candidate, best_) : Outcome{};
        if (outcome.wins) {
            plan_ = std::move(plan);
            best_ = *candidate;
            losers_.clear();
            report_.schedule = best_.file;
            report_.best_seconds *= outcome.ratio;
            report_.moves.push_back({move.description, 1 / outcome.ratio});
        } else if (candidate) {
            losers_.emplace(outcome.ratio, move);
        }
        report_.elapsed_seconds = seconds_since(start_);
        is_cancelled_ = options_.progress && !options_.progress(report_);
        return outcome.wins;
    }

    /// Until one wins. A move has its next turn only after all the others, so that a short search still sees each kind.
    bool try_single_moves() {
        std::vector<Move> moves = moves_from(plans_, plan_);
        std::stable_sort(moves.begin(), moves.end(),
                         [&](const Move& a, const Move& b) { return turns_[a.description] < turns_[b.description]; });
        for (const Move& move : moves) {
            if (is_over()) return false;
            ++turns_[move.description];
            if (try_move(move)) return true;
        }
        return false;
    }

    bool try_pairs() {
        std::vector<Move> best;
        for (auto loser = losers_.begin(); loser != losers_.end() && best.size() < kPairedMoves; ++loser)
            best.push_back(loser->second);
        for (size_t i = 1; i < best.size(); ++i) {
            for (size_t j = 0; j < i && !is_over(); ++j) {
                const auto both = [&](Plan& plan) {
                    best[j].apply(plan);
                    best[i].apply(plan);
                };
                if (try_move({best[j].description + " and " + best[i].description, both})) return true;
            }
        }
        return false;
    }

    /// Of many candidates some win by luck, so the last must also beat the automatic schedule in a race of its own.
    void confirm() {
        if (report_.moves.empty()) return;
        const Outcome outcome = race(best_, automatic_);
        report_.automatic_seconds = outcome.holder_seconds;
        report_.best_seconds = outcome.holder_seconds * (outcome.wins ? outcome.ratio : 1);
        if (outcome.wins) return;
        best_ = automatic_;
        report_.schedule = best_.file;
        report_.moves.clear();
    }

    const Clock::time_point start_ = Clock::now();
    const std::vector<Argument>& arguments_;
    const TuneOptions& options_;
    SourceLocation where_;
    Caller caller_;
    Plans plans_;
    Plan plan_;
    Contender automatic_, best_;
    Tuning report_;
    /// The texts of the schedules that have been tried.
    std::set<std::string> seen_;
    std::map<std::string, int> turns_;
    /// The moves that lost to the best schedule, by their ratios.
    std::multimap<double, Move> losers_;
    /// The calls in a sample, and the most samples in a race.
    int batch_ = 1, rounds_ = 0;
    bool is_cancelled_ = false;
};

}  // namespace
}  // namespace schedule_file

Tuning tune(DynamicKernel& kernel, const std::vector<Argument>& arguments, int result_count, const TuneOptions& options,
            SourceLocation where) {
    if (!(options.seconds >= 0))
        throw Error("cannot tune for " + std::to_string(options.seconds) + " seconds. Give 0 or more.", where);
    if (result_count < 1)
        throw Error("a kernel has at least one result, but result_count is " + std::to_string(result_count) + ".",
                    where);
    return schedule_file::Search(kernel.scheduled_by(nullptr), arguments, result_count, options, where).run(kernel);
}

}  // namespace mh
