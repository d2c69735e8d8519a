// From schedules to the text of a file. The format names the loops that a split makes, so loops are renamed on the way.
#include <algorithm>
#include <set>

#include "document.hpp"
#include "names.hpp"

namespace mh::schedule_file {
namespace {

using Loop = ScheduleView::Loop;
using Place = ScheduleView::Place;
using Step = ScheduleView::Step;
using Lines = std::vector<std::string>;

[[noreturn]] void fail_inexpressible(const ScheduleView& function, const std::string& directive,
                                     const std::string& advice, SourceLocation where) {
    throw Error("a schedule file cannot express the " + directive + " of '" + function.name + "'. " + advice, where);
}

/// A name as YAML, in quotes unless it is plain.
std::string scalar(const std::string& name) {
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
    const auto is_plain = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '.' || c == '/'; };
    const bool is_null = name == "null" || name == "Null" || name == "NULL";
    if (is_letter(name[0]) && std::all_of(name.begin(), name.end(), is_plain) && !is_null) return name;
    std::string quoted = "\"";
    for (const char c : name) {
        if (c >= 0 && c < ' ') {
            quoted += {'\\', 'x', static_cast<char>('0' + c / 16), "0123456789abcdef"[c % 16]};
        } else {
            if (c == '"' || c == '\\') quoted += '\\';
            quoted += c;
        }
    }
    return quoted + '"';
}

std::string list(std::vector<std::string> names) {
    for (std::string& name : names) name = scalar(name);
    return "[" + join(names) + "]";
}

std::string pair(const std::string& key, const std::string& value) { return "{ " + scalar(key) + ": " + value + " }"; }

void append_indented(Lines& lines, const std::string& key, const Lines& members) {
    if (!members.empty()) lines.push_back(key + ":");
    for (const std::string& member : members) lines.push_back("  " + member);
}

/// Whether a loop of the first name has, or by splits could make, the second.
bool can_become(const std::string& name, const std::string& other) {
    return other.rfind(name, 0) == 0 && other.find_first_not_of("oiv", name.size()) == std::string::npos;
}

/// The directives of one definition, and what they call its loops.
class LoopWriter {
public:
    LoopWriter(const ScheduleView& function, const ScheduleView::Definition& definition, SourceLocation where)
        : function_(function), definition_(definition), where_(where) {
        for (const std::string& variable : definition.variables)
            loops_.push_back({variable, name_in_file(function, variable)});
        for (auto step = definition.steps.begin(); step != definition.steps.end(); ++step) {
            if (step->kind == Step::Split) split(*step, ends_as_vector(step->inner, step + 1));
            if (step->kind == Step::Fuse) fuse(*step);
            if (step->kind == Step::Rename) find(step->whole)->own = step->outer;
        }
        reorder();
        mark("gpu_blocks", [](const Loop& loop) { return loop.role == Loop::GpuBlock; });
        mark("gpu_threads", [](const Loop& loop) { return loop.role == Loop::GpuThread; });
        mark("parallel", [](const Loop& loop) { return loop.kind == Loop::Parallel && loop.role != Loop::GpuBlock; });
        mark("unroll", [](const Loop& loop) { return loop.kind == Loop::Unrolled; });
        mark("vectorize", [](const Loop& loop) { return loop.kind == Loop::Vectorized; });
    }

    const Lines& lines() const { return lines_; }

    /// What the file calls one of the final loops; empty if there is no such loop.
    std::string name_of(const std::string& own) {
        const auto found = find(own);
        return found == loops_.end() ? "" : found->in_file;
    }

private:
    struct Named {
        std::string own, in_file;
        bool is_marked = false;
    };

    std::vector<Named>::iterator find(const std::string& own) {
        return std::find_if(loops_.begin(), loops_.end(), [&](const Named& loop) { return loop.own == own; });
    }

    bool is_taken(const std::string& name) const {
        return std::any_of(loops_.begin(), loops_.end(), [&](const Named& loop) { return loop.in_file == name; });
    }

    bool ends_as_vector(std::string name, std::vector<Step>::const_iterator step) const {
        for (; step != definition_.steps.end(); ++step) {
            if (step->kind == Step::Fuse ? step->inner != name && step->outer != name : step->whole != name) continue;
            if (step->kind != Step::Rename) return false;
            name = step->outer;
        }
        return std::any_of(definition_.loops.begin(), definition_.loops.end(), [&](const Loop& loop) {
            return loop.name == name && loop.kind == Loop::Vectorized && loop.role == Loop::NoRole;
        });
    }

    /// Neighbours share a key, since many YAML tools refuse a repeated one.
    void add_factor(const std::string& key, const std::string& loop, const std::string& factor) {
        if (lines_.empty() || lines_.back().rfind(key + ": {", 0) != 0) {
            lines_.push_back(key + ": " + pair(loop, factor));
        } else {
            lines_.back().insert(lines_.back().size() - 2, ", " + scalar(loop) + ": " + factor);
        }
    }

    void split(const Step& step, bool is_vector) {
        if (step.factor == 0)
            fail_inexpressible(function_, "split of '" + step.whole + "'", "Give it a constant factor.", where_);
        const auto whole = find(step.whole);
        const std::string name = whole->in_file;
        is_vector = is_vector && step.least_points == 0 && !is_taken(name + "v");
        if (!is_vector && (is_taken(name + "o") || is_taken(name + "i"))) {
            fail_inexpressible(function_, "split of '" + step.whole + "'",
                               "It would make the loops " + name + "o and " + name + "i; rename the Var of that name.",
                               where_);
        }
        std::string factor = std::to_string(step.factor);
        if (step.least_points > 0)
            factor = "{ at_least: " + factor + ", points: " + std::to_string(step.least_points) + " }";
        add_factor(is_vector ? "vectorize" : "split", name, factor);
        *whole = {step.outer, is_vector ? name : name + "o"};
        loops_.insert(whole, {step.inner, name + (is_vector ? "v" : "i"), is_vector});
    }

    void fuse(const Step& step) {
        const std::string sources = list({name_of(step.inner), name_of(step.outer)});
        loops_.erase(find(step.outer));
        Named& fused = *find(step.inner);
        fused = {step.whole, ""};
        const auto may_clash = [&](const std::string& name) {
            return std::any_of(loops_.begin(), loops_.end(), [&](const Named& loop) {
                return &loop != &fused && (can_become(name, loop.in_file) || can_become(loop.in_file, name));
            });
        };
        std::string name = is_made_up(step.whole) ? "fused" : step.whole;
        for (int n = 2; may_clash(name); ++n) name = "fused" + std::to_string(n);
        fused.in_file = name;
        lines_.push_back("fuse: { src: " + sources + ", dst: " + scalar(name) + " }");
    }

    void reorder() {
        std::vector<std::string> order;
        bool differs = false;
        for (size_t i = 0; i < loops_.size(); ++i) {
            order.push_back(name_of(definition_.loops[i].name));
            differs |= order[i] != loops_[i].in_file;
        }
        if (differs) lines_.push_back("reorder: " + list(order));
    }

    void mark(const std::string& key, bool (*applies)(const Loop&)) {
        std::vector<std::string> names;
        for (const Loop& loop : definition_.loops) {
            if (applies(loop) && !find(loop.name)->is_marked) names.push_back(name_of(loop.name));
        }
        if (!names.empty()) lines_.push_back(key + ": " + list(names));
    }

    const ScheduleView& function_;
    const ScheduleView::Definition& definition_;
    SourceLocation where_;
    /// Innermost first, as the lines so far leave them.
    std::vector<Named> loops_;
    Lines lines_;
};

class Writer {
public:
    Writer(const std::vector<ScheduleView>& functions, SourceLocation where)
        : functions_(functions), names_(function_names(functions)), where_(where) {
        for (const ScheduleView& function : functions) {
            indices_[function.name] = loops_.size();
            called_.insert(function.callees.begin(), function.callees.end());
            loops_.emplace_back();
            for (const ScheduleView::Definition& definition : function.definitions)
                loops_.back().emplace_back(function, definition, where);
        }
    }

    void append_entries(Lines& entries, Coverage coverage) {
        for (size_t f = functions_.size(); f-- > 0;) {
            const bool is_inner = coverage == Coverage::Layer && f + 1 < functions_.size();
            const std::string& name = names_[f].shortest();
            append_indented(entries, scalar(is_inner ? name_in_layer(names_, name) : name), entry(f));
        }
    }

private:
    Lines entry(size_t f) {
        const ScheduleView& function = functions_[f];
        for (const std::string& directive : function.other_directives) {
            // Bounds are a fact about the program, so applying a file keeps them.
            if (directive != "bound")
                fail_inexpressible(function, directive, "Add it after applying the file.", where_);
        }
        const bool is_output = called_.count(function.name) == 0;
        const bool is_root = function.compute.kind == Place::Root || is_output;
        if (function.store.kind == Place::Root && !is_root)
            fail_inexpressible(function, "store_root", "Use store_at with the output's outermost loop.", where_);

        Lines lines, updates;
        if (is_root) lines.emplace_back("compute_root: 1");
        if (function.store.kind == Place::At) lines.push_back(place(function, "store_at", function.store));
        if (function.compute.kind == Place::At) lines.push_back(place(function, "compute_at", function.compute));
        if (function.with.kind == Place::At) lines.push_back(place(function, "compute_with", function.with));
        std::vector<std::string> order;
        for (const int d : function.storage_order) order.push_back(name_in_file(function, function.dimensions[d]));
        if (!order.empty()) lines.push_back("reorder_storage: " + list(order));
        lines.insert(lines.end(), loops_[f][0].lines().begin(), loops_[f][0].lines().end());
        for (size_t i = 1; i < loops_[f].size(); ++i)
            append_indented(updates, std::to_string(i - 1), loops_[f][i].lines());
        append_indented(lines, "update", updates);
        return lines;
    }

    std::string place(const ScheduleView& function, const std::string& key, const Place& level) {
        const auto host = indices_.find(level.function);
        std::set<std::string> names;
        if (host != indices_.end()) {
            // The loop that a follower shares is its leader's. Only its name says so, which the file may change.
            const Place& shared = functions_[host->second].with;
            if (shared.kind == Place::At && shared.loop == level.loop && &level != &function.with)
                return place(functions_[host->second], key, shared);
            for (LoopWriter& definition : loops_[host->second]) names.insert(definition.name_of(level.loop));
        }
        names.erase("");
        if (names.size() != 1) {
            fail_inexpressible(function, key,
                               "Name a loop of '" + level.function + "' that its definitions all make in the same way.",
                               where_);
        }
        return key + ": " + pair(names_[host->second].shortest(), scalar(*names.begin()));
    }

    const std::vector<ScheduleView>& functions_;
    std::vector<FunctionName> names_;
    SourceLocation where_;
    std::map<std::string, size_t> indices_;
    std::set<std::string> called_;
    std::vector<std::vector<LoopWriter>> loops_;
};

std::string text_of(const Lines& entries) {
    Lines lines{"%YAML:1.0"};
    append_indented(lines, "scheduling", entries);
    std::string text;
    for (const std::string& line : lines) text += line + "\n";
    return text;
}

}  // namespace

std::string write_document(const std::vector<ScheduleView>& functions, SourceLocation where) {
    Lines entries;
    Writer(functions, where).append_entries(entries, Coverage::WholeFile);
    return text_of(entries);
}

std::string write_layers(const std::vector<std::vector<ScheduleView>>& layers, SourceLocation where) {
    Lines entries;
    for (const std::vector<ScheduleView>& layer : layers) Writer(layer, where).append_entries(entries, Coverage::Layer);
    return text_of(entries);
}

}  // namespace mh::schedule_file
