// From the tree of a file to its entries.
#include <charconv>
#include <optional>
#include <set>

#include "document.hpp"
#include "minihalide/exclusive.hpp"
#include "names.hpp"
#include "tree.hpp"

namespace mh::schedule_file {
namespace {

constexpr size_t kMostDirectives = 256, kLongestName = 1024;

/// A schedule keeps the place of each directive for the errors of compiling, and may outlive the file.
const char* lasting(const std::string& name) {
    const char* kept = nullptr;
    detail::run_exclusively([&] {
        static auto& names = *new std::set<std::string>;
        kept = names.insert(name).first->c_str();
    });
    return kept;
}

[[noreturn]] void fail_shape(const Node& node, const std::string& wanted) {
    const std::string kinds[] = {"nothing", "'" + node.text + "'", "a list", "a map"};
    const bool is_empty = node.kind != Node::Scalar && node.children.empty();
    throw Error((node.key.empty() ? "expected " : "'" + node.key + "' takes ") + wanted + ", but found " +
                    kinds[is_empty ? Node::Nothing : node.kind] + ".",
                node.where);
}

/// The members of a map, which may be left empty.
const std::vector<Node>& members(const Node& node, const std::string& wanted) {
    if (node.kind != Node::Map && node.kind != Node::Nothing) fail_shape(node, wanted);
    return node.children;
}

const std::vector<Node>& some_members(const Node& node, const std::string& wanted) {
    if (members(node, wanted).empty()) fail_shape(node, wanted);
    return node.children;
}

[[noreturn]] void fail_twice(const Node& second, SourceLocation first) {
    throw Error("'" + second.key + "' is given twice, here and on line " + std::to_string(first.line) + ". Keep one.",
                second.where);
}

const Node* member(const Node& map, const std::string& key) {
    const Node* found = nullptr;
    for (const Node& child : map.children) {
        if (child.key != key) continue;
        if (found) fail_twice(child, found->where);
        found = &child;
    }
    return found;
}

/// The members of a map that has these two keys and no other.
std::pair<const Node&, const Node&> both_members(const Node& map, const char* a, const char* b, const char* wanted) {
    const size_t count = members(map, wanted).size();
    const Node *first = member(map, a), *second = member(map, b);
    if (!first || !second || count != 2)
        throw Error("'" + map.key + "' takes " + wanted + ", with both keys and no other.", map.where);
    return {*first, *second};
}

const std::string& name_of(const Node& node) {
    if (node.kind != Node::Scalar || node.text.empty()) fail_shape(node, "one name");
    if (node.text.size() > kLongestName)
        throw Error("a name has more than " + std::to_string(kLongestName) + " characters. Shorten it.", node.where);
    return node.text;
}

std::vector<std::string> names_of(const Node& node) {
    if (node.kind == Node::Scalar) return {name_of(node)};
    if (node.kind != Node::List) fail_shape(node, "a name or a list such as [x, y]");
    std::vector<std::string> names;
    names.reserve(node.children.size());
    for (const Node& child : node.children) names.push_back(name_of(child));
    if (names.size() > kMostDirectives) fail_shape(node, "at most " + std::to_string(kMostDirectives) + " names");
    return names;
}

std::optional<int> to_integer(const std::string& text) {
    int value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + (text[0] == '+' ? 1 : 0), end, value);
    return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

Number number_of(const Node& node) {
    const std::optional<int> value = to_integer(node.text);
    if (value > 0) return {*value, {}};
    if (node.kind != Node::Scalar || node.text.find_first_not_of("0123456789+-.") != 0)
        fail_shape(node, "a positive 32-bit integer or the name of a param");
    return {0, name_of(node)};
}

bool flag_of(const Node& node) {
    if (const std::optional<int> value = to_integer(node.text)) return *value != 0;
    if (node.text == "true" || node.text == "True" || node.text == "TRUE") return true;
    if (node.text == "false" || node.text == "False" || node.text == "FALSE") return false;
    fail_shape(node, "1 or 0");
}

class DirectiveReader {
public:
    Directives read(const Node& map) && {
        read_definition(map);
        return std::move(directives_);
    }

private:
    using Kind = Directive::Kind;
    struct Key {
        const char* name;
        void (DirectiveReader::*read)(const Node&, Kind);
        Kind kind;
        bool is_for_updates;
    };

    void read_definition(const Node& map) {
        static constexpr Key kKeys[] = {
            {"split", &DirectiveReader::read_factors, Kind::Split, true},
            {"vectorize", &DirectiveReader::read_vectorize, Kind::VectorizeBy, true},
            {"reorder", &DirectiveReader::read_order, Kind::Reorder, true},
            {"fuse", &DirectiveReader::read_fuse, Kind::Fuse, true},
            {"parallel", &DirectiveReader::read_marks, Kind::Parallel, true},
            {"unroll", &DirectiveReader::read_marks, Kind::Unroll, true},
            {"gpu_blocks", &DirectiveReader::read_marks, Kind::GpuBlocks, true},
            {"gpu_threads", &DirectiveReader::read_marks, Kind::GpuThreads, true},
            {"gpu_tile", &DirectiveReader::read_gpu_tile, Kind::Split, true},
            {"compute_at", &DirectiveReader::read_place, Kind::ComputeAt, false},
            {"store_at", &DirectiveReader::read_place, Kind::StoreAt, false},
            {"compute_with", &DirectiveReader::read_place, Kind::ComputeWith, false},
            {"compute_root", &DirectiveReader::read_flag, Kind::ComputeRoot, false},
            {"reorder_storage", &DirectiveReader::read_order, Kind::ReorderStorage, false},
            {"update", &DirectiveReader::read_updates, {}, false},
        };
        std::vector<std::string> known;
        const auto find = [&](const std::string& name) -> const Key* {
            known.clear();
            for (const Key& key : kKeys) {
                if (definition_ > 0 && !key.is_for_updates) continue;
                if (name == key.name) return &key;
                known.emplace_back(key.name);
            }
            return nullptr;
        };
        for (const Node& node : members(map, "directives such as 'parallel: y', indented under it")) {
            const Key* key = find(node.key);
            if (key) {
                (this->*key->read)(node, key->kind);
            } else if (node.key == "pattern") {
                throw Error("patterns cannot nest, or stand in an update. Write out its directives.", node.where);
            } else if (node.key == "params") {
                throw Error("'params' is not a directive. It goes with a 'pattern', in an entry.", node.where);
            } else {
                throw Error("'" + node.key + "' is not a directive" + (definition_ > 0 ? " of an update" : "") +
                                ". Use " + join(known) + ".",
                            node.where);
            }
        }
    }

    Directive& add(Kind kind, const Node& node, std::vector<std::string> loops) {
        if (directives_.size() == kMostDirectives) {
            throw Error("one function has more than " + std::to_string(kMostDirectives) + " directives. Remove some.",
                        node.where);
        }
        return directives_.emplace_back(Directive{kind, node.where, definition_, std::move(loops)});
    }

    void read_factors(const Node& node, Kind kind) {
        for (const Node& loop : some_members(node, "loops with their factors, such as { x: 8 }")) {
            if (kind != Kind::Split || loop.kind != Node::Map) {
                add(kind, loop, {loop.key}).factor = number_of(loop);
                continue;
            }
            const auto [factor, points] = both_members(loop, "at_least", "points", "{ at_least: N, points: N }");
            Directive& split = add(Kind::SplitAmongThreads, loop, {loop.key});
            split.factor = number_of(factor);
            split.points = number_of(points);
        }
    }

    void read_vectorize(const Node& node, Kind kind) {
        node.kind == Node::Map ? read_factors(node, kind) : read_marks(node, Kind::Vectorize);
    }

    void read_gpu_tile(const Node& node, Kind kind) {
        const char* wanted = "one to three loops with their sizes, such as { x: 16, y: 8 }";
        if (some_members(node, wanted).size() > 3) fail_shape(node, wanted);
        std::vector<std::string> order;
        for (const Node& loop : node.children) {
            add(kind, loop, {loop.key}).factor = number_of(loop);
            add(Kind::GpuBlocks, loop, {loop.key + "o"});
            add(Kind::GpuThreads, loop, {loop.key + "i"});
            order.push_back(loop.key + "i");
        }
        for (const Node& loop : node.children) order.push_back(loop.key + "o");
        add(Kind::Reorder, node, order);
    }

    void read_order(const Node& node, Kind kind) { add(kind, node, names_of(node)); }

    void read_marks(const Node& node, Kind kind) {
        for (const std::string& loop : names_of(node)) add(kind, node, {loop});
    }

    void read_fuse(const Node& node, Kind kind) {
        const auto [sources, fused] = both_members(node, "src", "dst", "{ src: [x, y], dst: name }");
        Directive& fuse = add(kind, node, names_of(sources));
        if (fuse.loops.size() < 2) throw Error("'fuse' needs two or more loops in 'src'.", sources.where);
        fuse.target = name_of(fused);
    }

    void read_place(const Node& node, Kind kind) {
        const Node& first = some_members(node, "a function and its loop, such as { f: y }").front();
        add(kind, first, {name_of(first)}).target = plain_name(first.key);
    }

    void read_flag(const Node& node, Kind kind) {
        if (flag_of(node)) add(kind, node, {});
    }

    void read_updates(const Node& node, Kind) {
        for (const Node& update : some_members(node, "numbers with directives, such as { 0: { parallel: y } }")) {
            const int index = to_integer(update.key).value_or(-1);
            if (index < 0 || index == INT32_MAX)
                throw Error("'" + update.key + "' is not the number of an update. They count from 0.", update.where);
            definition_ = index + 1;
            read_definition(update);
        }
        definition_ = 0;
    }

    Directives directives_;
    int definition_ = 0;
};

struct Pattern {
    SourceLocation where;
    std::shared_ptr<const Directives> directives;
};
using Patterns = std::map<std::string, Pattern>;

std::shared_ptr<const Directives> read_directives(const Node& map) {
    return std::make_shared<const Directives>(DirectiveReader().read(map));
}

Patterns read_patterns(const Node& map) {
    Patterns patterns;
    for (const Node& node : members(map, "names with their directives")) {
        const auto [place, is_new] = patterns.emplace(node.key, Pattern{node.where, read_directives(node)});
        if (!is_new) fail_twice(node, place->second.where);
    }
    return patterns;
}

std::map<std::string, int> read_params(const Node& map) {
    std::map<std::string, int> params;
    for (const Node& node : members(map, "names with integers, such as { width: 8 }")) {
        const std::optional<int> value = to_integer(node.text);
        if (!value) fail_shape(node, "a 32-bit integer");
        if (!params.emplace(node.key, *value).second) fail_twice(node, member(map, node.key)->where);
    }
    return params;
}

void require_params(const Entry& entry, bool has_pattern) {
    for (const Directive& directive : *entry.directives) {
        for (const Number* number : {&directive.factor, &directive.points}) {
            if (number->param.empty() || entry.params.count(number->param) > 0) continue;
            if (!has_pattern) {
                throw Error("'" + number->param + "' is not an integer, and only a pattern can have params.",
                            directive.where);
            }
            throw Error("the pattern of '" + entry.name + "' uses the param '" + number->param + "' on line " +
                            std::to_string(directive.where.line) + ". Give it a value under 'params'.",
                        entry.where);
        }
    }
}

Entry read_entry(const Node& node, const Patterns& patterns) {
    Entry entry{plain_name(node.key), node.where};
    const Node* pattern = member(node, "pattern");
    if (pattern) {
        const auto found = patterns.find(name_of(*pattern));
        if (found == patterns.end())
            throw Error("there is no pattern '" + pattern->text + "'. Define it under 'patterns'.", pattern->where);
        entry.directives = found->second.directives;
        if (const Node* params = member(node, "params")) entry.params = read_params(*params);
    } else {
        entry.directives = read_directives(node);
    }
    require_params(entry, pattern != nullptr);
    return entry;
}

}  // namespace

Document read_document(const std::string& text, const std::string& name) {
    const Node root = read_tree(text, lasting(name));
    if (root.kind == Node::Nothing)
        throw Error("the schedule file is empty. It needs 'scheduling:', with an entry under it.", root.where);
    members(root, "the sections 'patterns:' and 'scheduling:'");
    const Node *scheduling = member(root, "scheduling"), *shared = member(root, "patterns");
    for (const Node& section : root.children) {
        if (&section == scheduling || &section == shared) continue;
        throw Error(
            "'" + section.key + "' is not a section. Use 'patterns' or 'scheduling', and indent what they hold.",
            section.where);
    }
    if (!scheduling) throw Error("the file has no 'scheduling' section. Add one, with an entry in it.", root.where);

    const Patterns patterns = shared ? read_patterns(*shared) : Patterns();
    Document document{text, {}};
    std::map<std::string, SourceLocation> seen;
    for (const Node& node : some_members(*scheduling, "the names of functions with their directives")) {
        const Entry& entry = document.entries.emplace_back(read_entry(node, patterns));
        const auto [first, is_new] = seen.emplace(entry.name, entry.where);
        if (!is_new) fail_twice(node, first->second);
    }
    return document;
}

}  // namespace mh::schedule_file
