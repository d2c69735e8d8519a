#include "lower/independence.hpp"

#include <map>

#include "ir/index.hpp"
#include "lower/placement.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Expr;
using ir::Stmt;

struct Effects {
    struct Image {
        std::vector<Expr> places;
        bool is_read = false;
        int stores = 0;
    };
    std::map<int64_t, Image> images;
    IdSet declared;
    ir::Dependence bound_inside;
    std::vector<Expr> outer_variables;
    bool breaks = false;

    void add(const Block& block, bool in_inner_loop) {
        for (const Stmt& stmt : block) {
            if (stmt.kind == Stmt::Declare) declared.insert(stmt.variable->id);
            if (stmt.variable) bound_inside.add(stmt.variable);
            const bool is_outer = stmt.kind == Stmt::Assign && !declared.find(stmt.variable->id);
            if (is_outer && std::count(outer_variables.begin(), outer_variables.end(), stmt.variable) == 0)
                outer_variables.push_back(stmt.variable);
            breaks |= stmt.kind == Stmt::Break && !in_inner_loop;
            if (stmt.kind == Stmt::Let && stmt.value->op == Op::Call) touch(stmt.value).is_read = true;
            for (const ir::Write& write : stmt.writes) ++touch(write.offset).stores;
            add(stmt.body, in_inner_loop || stmt.kind != Stmt::If);
        }
    }

    Image& touch(Expr place) {
        images[place->value].places.push_back(place);
        return images[place->value];
    }

    // The dimension in which all accesses are at the counter plus one fixed offset, or -1.
    int own_dimension(const Image& image, Expr counter) {
        const Expr first = image.places[0];
        for (size_t d = 0; d < first->args.size(); ++d) {
            const int64_t weight = ir::Linear(first[d]).weight_of(counter);
            const Expr offset = first[d] - counter * weight;
            if (weight == 0 || offset->reads_memory || bound_inside(offset) || depends_on(offset, counter)) continue;
            if (std::all_of(image.places.begin(), image.places.end(), [&](Expr place) { return place[d] == first[d]; }))
                return static_cast<int>(d);
        }
        return -1;
    }
};

bool are_distinct(Expr a, Expr b) {
    for (size_t d = 0; a->value == b->value && d < a->args.size(); ++d) {
        if (is_const(equal(a[d], b[d]), 0)) return true;
    }
    return a->value != b->value;
}

// Runs a body symbolically.
class Predicator {
public:
    explicit Predicator(bool owns_pixels) : owns_pixels_(owns_pixels) {}

    std::vector<ir::Write> writes;

    /// What a variable holds.
    Expr& local(Expr variable) { return locals_[variable->id]; }

    bool run(const Block& block, Expr condition) {
        return std::all_of(block.begin(), block.end(), [&](const Stmt& stmt) { return run(stmt, condition); });
    }

private:
    // What a place holds now, or null if an earlier write may or may not have been to it.
    Expr content(Expr place) const {
        for (const ir::Write& write : writes) {
            if (write.offset == place) return write.value;
            if (!are_distinct(write.offset, place)) return {};
        }
        return place;
    }

    bool run(const Stmt& stmt, Expr condition) {
        switch (stmt.kind) {
            case Stmt::If: return run(stmt.body, condition & pinned_(stmt.value));
            case Stmt::Declare: locals_[stmt.variable->id] = pinned_(stmt.value); return true;
            case Stmt::Assign:
                locals_[stmt.variable->id] = select(condition, pinned_(stmt.value), locals_[stmt.variable->id]);
                return true;
            case Stmt::Let: {
                const Expr* local = locals_.find(stmt.value->id);
                const Expr value = local                        ? *local
                                   : stmt.value->op == Op::Call ? content(pinned_(stmt.value))
                                                                : pinned_(stmt.value);
                if (value) pinned_.replace(stmt.variable, value);
                return static_cast<bool>(value);
            }
            case Stmt::Store: return store(stmt.writes[0], condition);
            default: return false;
        }
    }

    bool store(const ir::Write& write, Expr condition) {
        if (!owns_pixels_ && !is_const(condition, 1)) return false;
        const Expr place = pinned_(write.offset), old = content(place);
        // A store that falls outside is aimed at the edge, where writing the old value back could undo another's.
        if (!old ||
            std::any_of(place->args.begin(), place->args.end(), [](Expr index) { return index->op == Op::Wrap; }))
            return false;
        writes.erase(std::remove_if(writes.begin(), writes.end(),
                                    [&](const ir::Write& earlier) { return earlier.offset == place; }),
                     writes.end());
        writes.push_back({write.buffer, {}, place, select(condition, pinned_(write.value), old)});
        return true;
    }

    const bool owns_pixels_;
    ir::Rewriter pinned_;
    IdMap<Expr> locals_;
};

}  // namespace

Independence independence_of(const Stmt& loop) {
    Effects effects;
    effects.add(loop.body, false);
    const bool is_closed = !effects.breaks && effects.outer_variables.empty();
    Independence result{is_closed, is_closed, is_closed};
    for (const auto& [buffer, image] : effects.images) {
        if (image.stores == 0) continue;
        const int dimension = effects.own_dimension(image, loop.variable);
        result.is_proved &= dimension >= 0;
        result.is_plausible &= dimension >= 0 || !image.is_read;
        result.by_columns &= dimension == static_cast<int>(kApronDimension);
    }
    return result;
}

std::optional<std::vector<ir::Write>> as_single_store(const Block& body, bool owns_pixels) {
    Predicator predicator(owns_pixels);
    Expr always;
    for_each_expr(body, [&](Expr e) { always = e->builder->boolean(true); });
    if (!always || !predicator.run(body, always) || predicator.writes.empty()) return std::nullopt;
    return std::move(predicator.writes);
}

std::optional<Block> as_running_sums(const Stmt& loop, bool owns_pixels) {
    Effects effects;
    effects.add(loop.body, false);
    if (effects.breaks || effects.outer_variables.empty()) return std::nullopt;
    for (const auto& [buffer, image] : effects.images) {
        if (image.stores > 0 && effects.own_dimension(image, loop.variable) < 0) return std::nullopt;
    }
    ir::Builder& builder = *loop.variable->builder;
    Predicator predicator(owns_pixels);
    ir::Dependence is_carried;
    Block body;
    for (Expr variable : effects.outer_variables) {
        if (variable->type != Int(32) && variable->type != Int(64)) return std::nullopt;
        const Expr before = builder.variable(variable->type, variable->range, "sum");
        body.emplace_back(Stmt::Let, predicator.local(variable) = before, variable);
        is_carried.add(before);
    }
    if (!predicator.run(loop.body, builder.boolean(true))) return std::nullopt;
    for (size_t i = 0; i < effects.outer_variables.size(); ++i) {
        const Expr variable = effects.outer_variables[i], before = body[i].variable, after = predicator.local(variable);
        if (after->op != Op::Add || (after[0] != before && after[1] != before) ||
            is_carried(after[after[0] == before ? 1 : 0]))
            return std::nullopt;
        body.emplace_back(Stmt::Assign, variable, after);
    }
    for (const ir::Write& write : predicator.writes) {
        if (is_carried(write.offset)) return std::nullopt;
    }
    append_store(body, std::move(predicator.writes));
    return body;
}

Block carry_last_stores(Block& body, Expr counter, Expr first) {
    Effects effects;
    effects.add(body, false);
    Block declarations;
    for (size_t at = 0; at < body.size(); ++at) {
        if (body[at].kind != Stmt::Store) continue;
        const Expr place = body[at].writes[0].offset, value = body[at].writes[0].value;
        if (effects.images[place->value].stores > 1 || effects.bound_inside(place) ||
            std::any_of(place->args.begin(), place->args.end(), [](Expr index) { return index->reads_memory; }))
            continue;
        const Expr previous = substitute(place, counter, counter - 1);
        Expr carried;
        for (size_t i = 0; i < at; ++i) {
            if (body[i].kind != Stmt::Let || body[i].value != previous) continue;
            if (!carried) carried = counter->builder->variable(place->type, ir::range_of(place->type), "last");
            body[i].value = carried;
        }
        if (!carried) continue;
        const Expr initial = counter->builder->variable(place->type, ir::range_of(place->type), "first");
        declarations.emplace_back(Stmt::Let, initial, substitute(previous, counter, first));
        declarations.emplace_back(Stmt::Declare, carried, initial);
        body.emplace(body.begin() + static_cast<ptrdiff_t>(++at), Stmt::Assign, carried, value);
    }
    return declarations;
}

}  // namespace mh::lower
