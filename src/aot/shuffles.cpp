// From maps of bytes to loads, shuffles and stores.
#include <set>

#include "aot/lanes.hpp"
#include "aot/text.hpp"
#include "ir/index.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::aot {

using backend::c::name_of;
using ir::Expr;

namespace {

// The runtime's mh_slack.
constexpr int kSlack = 256;
// Loads further apart than this are not worth a group, and their distance fits any int.
constexpr int64_t kFarthest = 1 << 16;

// The widest lanes, in bytes, in which the same shuffle can be written. HVX has none of 8. Negative indices are free.
int lane_bytes_of(const std::vector<int>& indices) {
    for (int bytes = 4;; bytes /= 2) {
        bool holds = true;
        for (size_t at = 0; at < indices.size(); ++at) {
            const int first = indices[at - at % bytes];
            holds &=
                first < 0 ? indices[at] < 0 : first % bytes == 0 && indices[at] == first + static_cast<int>(at) % bytes;
        }
        if (holds) return bytes;
    }
}

}  // namespace

Lanes::Piece Lanes::whole(int source) const {
    Piece bytes(size_);
    for (int at = 0; at < size_; ++at) bytes[at] = {source, at};
    return bytes;
}

Lanes::Piece Lanes::define(Type lane, const std::string& formula, bool is_constant) {
    sources_.push_back({concat("x", sources_.size()), lane});
    function_.unit.declared_bytes += size_;
    function_.line(concat(is_constant ? "const " : "", type(lane), " ", sources_.back().name, " = ", formula, ";"));
    return whole(static_cast<int>(sources_.size()) - 1);
}

Lanes::Piece Lanes::constant(Type lane, const std::function<int64_t(int)>& word) {
    std::vector<std::string> words(size_ / lane.bytes());
    for (size_t i = 0; i < words.size(); ++i)
        words[i] = std::to_string(static_cast<uint64_t>(extend(word(static_cast<int>(i)), lane.bits(), false))) + "u";
    return define(lane, concat("{", joined(words), "}"));
}

std::string Lanes::cast(int source, Type lane) {
    return sources_[source].type == lane ? sources_[source].name : concat("(", type(lane), ")", sources_[source].name);
}

void Lanes::add_load(Expr load) {
    const int element = load->type.bytes();
    const int64_t near = std::abs(constant_part(load[1])) < kFarthest ? constant_part(load[1]) : 0;
    const auto [lowest, highest] = std::minmax_element(load[3]->weights, load[3]->weights + lanes_);
    const Expr offset = load[1] - near + (std::abs(*lowest) < kFarthest ? 0 : *lowest);
    auto source = std::find_if(sources_.begin(), sources_.end(), [&](const Source& known) {
        return known.base == load[0] && known.offset == offset && known.token == load[2] && known.type == load->type;
    });
    if (source == sources_.end()) source = sources_.insert(source, {"", load->type, load[0], offset, load[2]});
    load_sources_[load->id] = static_cast<int>(source - sources_.begin());
    const int64_t shift = constant_part(load[1] - offset);
    const int slack = (*function_.buffers)[load->value].has_slack ? std::min(size_, kSlack) : 0;
    source->first = std::min(source->first, static_cast<int>(*lowest + shift) * element);
    source->end = std::max(source->end, static_cast<int>(*highest + shift + 1) * element + slack);
}

Lanes::Piece Lanes::loaded(Expr e, int index) {
    const int source = load_sources_[e->id], element = e->type.bytes();
    const int64_t shift = constant_part(e[1] - sources_[source].offset);
    Piece bytes(size_);
    for (int at = 0; at < size_ && index * size_ + at < lanes_ * element; ++at)
        bytes[at] = {source,
                     static_cast<int>(e[3]->weights[(index * size_ + at) / element] + shift) * element + at % element};
    return bytes;
}

int Lanes::window_size(int source) const {
    return std::min(size_, 1 << floor_log2(sources_[source].end - sources_[source].first));
}

// Where to load from memory to get these bytes. Loads on a grid are shared by more pieces, as by a pixel's channels.
std::vector<int> Lanes::windows(const Piece& bytes, int source) const {
    const Source& memory = sources_[source];
    const int size = window_size(source);
    std::set<int> places;
    for (const Byte byte : bytes) {
        if (byte.source == source) places.insert(byte.at);
    }
    const auto cover = [&](int step) {
        std::vector<int> starts;
        for (const int at : places) {
            if (starts.empty() || at >= starts.back() + size)
                starts.push_back(std::min(at - (at - memory.first) % step, memory.end - size));
        }
        return starts;
    };
    const std::vector<int> tight = cover(1), on_grid = cover(size);
    return on_grid.size() <= tight.size() ? on_grid : tight;
}

int Lanes::source_count(const Piece& bytes) const {
    std::set<int> used;
    for (const Byte byte : bytes) used.insert(byte.source);
    size_t count = 0;
    for (const int source : used) count += source < 0 ? 0 : sources_[source].base ? windows(bytes, source).size() : 1;
    return static_cast<int>(count);
}

// Looks through the operands' own maps, unless that takes more shuffles than starting from the operands.
Lanes::Piece Lanes::compose(const std::function<Byte(const ByteOf&, int)>& byte) {
    std::map<std::pair<uint32_t, int>, Piece> operands;
    const ByteOf of = [&](Expr value, int at) {
        const std::pair key(value->id, at / size_);
        if (operands.count(key) == 0) operands.emplace(key, piece(value, at / size_));
        return operands[key][at % size_];
    };
    Piece bytes(size_);
    for (int at = 0; at < size_; ++at) bytes[at] = byte(of, at);
    // Each operand's shuffles would serve about two pieces.
    int own_shuffles = 0;
    for (const auto& [key, operand] : operands) own_shuffles += std::max(source_count(operand) - 1, 0);
    if (source_count(bytes) <= std::max<int>(2, static_cast<int>(operands.size())) + own_shuffles / 2) return bytes;
    for (auto& [key, operand] : operands) {
        if (source_count(operand) > 0) operand = whole(variable(operand));
    }
    for (int at = 0; at < size_; ++at) bytes[at] = byte(of, at);
    return bytes;
}

std::string Lanes::address(Expr base, Expr offset, Type element) {
    const std::string start = function_.value(base);
    return concat("MH_AT(u8, ", start, " + (i64)", function_.value(offset), " * ", element.bytes(), ")");
}

int Lanes::load(int source, int at) {
    const int size = window_size(source);
    Piece key(size);
    for (int i = 0; i < size; ++i) key[i] = {source, at + i};
    if (const auto known = memo_.variables.find(key); known != memo_.variables.end()) return known->second;
    const Source memory = sources_[source];
    const std::string start = address(memory.base, memory.offset, memory.type);
    const Type word = UInt(8 * std::min(size, 8));
    Piece result;
    if (size == size_) {
        const Type lane = memory.type.is_float() ? memory.type : UInt(ir::width_of(memory.type));
        result = define(lane, call("load", lane, concat(start, " + ", at)));
    } else if (size > 8) {
        result = define(word, call("load_part", word, concat(start, " + ", at), size));
    } else {
        result = define(word, concat("{", ops_.function("load", word, size), "(", start, " + ", at, ")[0]}"));
    }
    return memo_.variables[key] = result[0].source;
}

// Empty, unless the bytes are neighbours in memory, each at the bottom of a lane of zeros.
std::string Lanes::widening_load(const Piece& bytes, Type lane, int from_bytes) {
    const Byte first = bytes[0];
    if (first.source < 0 || !sources_[first.source].base) return {};
    for (int at = 0; at < size_; ++at) {
        const int within = at % lane.bytes();
        const Byte wanted = within < from_bytes ? Byte{first.source, first.at + at / lane.bytes() * from_bytes + within}
                                                : Byte{kZero, 0};
        if (!(bytes[at] == wanted)) return {};
    }
    const Source& memory = sources_[first.source];
    return call("widen", lane, concat(address(memory.base, memory.offset, memory.type), " + ", first.at), from_bytes);
}

int Lanes::variable(const Piece& bytes) {
    const auto is_in_place = [&](const Piece& each) {
        for (int at = 0; at < size_; ++at) {
            if (each[at].source != kAny && !(each[at] == Byte{each[0].source, at})) return false;
        }
        return each[0].source >= 0 && !sources_[each[0].source].base;
    };
    if (is_in_place(bytes)) return bytes[0].source;
    if (const auto known = memo_.variables.find(bytes); known != memo_.variables.end()) return known->second;
    for (const auto& [from, to] : {std::pair(1, 16), {1, 32}, {2, 32}, {4, 64}}) {
        if (const std::string widened = widening_load(bytes, UInt(to), from); !widened.empty())
            return memo_.variables[bytes] = define(UInt(to), widened)[0].source;
    }
    Piece held = bytes;
    for (const Byte each : bytes) {
        const auto is_left = [&](Byte byte) { return byte.source == each.source; };
        if (each.source < 0 || !sources_[each.source].base || std::none_of(held.begin(), held.end(), is_left)) continue;
        for (const int start : windows(bytes, each.source)) {
            const int window = load(each.source, start), end = start + window_size(each.source);
            for (Byte& byte : held) {
                if (is_left(byte) && byte.at >= start && byte.at < end) byte = {window, byte.at - start};
            }
        }
    }
    return memo_.variables[bytes] = is_in_place(held) ? held[0].source : shuffle(held)[0].source;
}

// Takes in one more variable at each step. Zeros come from a second operand if that is free, and else from a mask.
Lanes::Piece Lanes::shuffle(const Piece& bytes) {
    std::vector<int> inputs;
    for (const Byte byte : bytes) {
        if (byte.source >= 0 && std::count(inputs.begin(), inputs.end(), byte.source) == 0)
            inputs.push_back(byte.source);
    }
    if (inputs.empty()) return define(UInt(8), "{0}");
    const bool has_zeros = std::any_of(bytes.begin(), bytes.end(), [](Byte byte) { return byte.source == kZero; });
    Piece rest = bytes;
    bool moves = inputs.size() > 1;
    for (int at = 0; at < size_; ++at) moves |= bytes[at].source >= 0 && bytes[at].at != at;
    // Clang 16 crashes on some shuffles for HVX that take in zeros.
    const bool masks = has_zeros && (inputs.size() > 1 || !moves || ops_.is_hexagon);
    if (has_zeros && !masks) {
        inputs.push_back(variable(Piece(size_, {kZero, 0})));
        // Each zero is taken from beside the byte before it, which is the form of an instruction that interleaves.
        for (int at = 0, run = 0; at < size_; ++at) {
            if (bytes[at].source >= 0 && (at == 0 || bytes[at - 1].source < 0)) run = at;
            if (bytes[at].source != kZero) continue;
            const int partner = at > 0 && rest[at - 1].source == inputs[1] ? rest[at - 1].at + 1 : bytes[run].at;
            rest[at] = {inputs[1], partner % size_};
        }
    }
    int total = inputs[0];
    for (size_t next = 1; moves && next < std::max<size_t>(inputs.size(), 2); ++next) {
        const int other = inputs[std::min(next, inputs.size() - 1)];
        std::vector<int> indices(size_);
        for (int at = 0; at < size_; ++at)
            indices[at] = rest[at].source == total ? rest[at].at : rest[at].source == other ? size_ + rest[at].at : -1;
        const int width = lane_bytes_of(indices);
        std::vector<std::string> parts{type(UInt(8 * width)), sources_[total].name, sources_[other].name};
        for (int at = 0; at < size_; at += width) parts.push_back(concat((indices[at] < 0 ? at : indices[at]) / width));
        total = define(UInt(8 * width), concat("MH_SHUFFLE(", joined(parts), ")"))[0].source;
        for (int at = 0; at < size_; ++at) rest[at] = indices[at] < 0 ? rest[at] : Byte{total, at};
    }
    if (!masks) return whole(total);
    const Piece mask = constant(UInt(8), [&](int at) { return bytes[at].source == kZero ? 0 : -1; });
    return define(UInt(8), concat(cast(total, UInt(8)), " & ", cast(mask[0].source, UInt(8))));
}

// Each run of neighbouring elements is stored as vectors. The gaps are not ours to write.
void Lanes::store_together(const std::vector<const arith::LaneWrite*>& writes) {
    const int element = writes[0]->type.bytes();
    std::map<int64_t, std::pair<Expr, int>> lanes;
    for (const arith::LaneWrite* write : writes) {
        const int64_t shift = constant_part(write->offset - writes[0]->offset);
        for (int lane = 0; lane < lanes_; ++lane) lanes[shift + write->table->weights[lane]] = {write->value, lane};
    }
    const std::string start = address(writes[0]->base, writes[0]->offset, writes[0]->type);
    for (auto next = lanes.begin(); next != lanes.end();) {
        const int64_t first = next->first;
        std::vector<std::pair<Expr, int>> run;
        for (; next != lanes.end() && next->first == first + static_cast<int64_t>(run.size()) &&
               static_cast<int>(run.size()) * element < size_;
             ++next)
            run.push_back(next->second);
        const int bytes = static_cast<int>(run.size()) * element;
        const Type lane = UInt(8 * element);
        if (bytes >= std::max(8, 4 * element)) {
            const Piece stored = compose([&](const ByteOf& of, int at) {
                return at < bytes ? of(run[at / element].first, run[at / element].second * element + at % element)
                                  : Byte();
            });
            function_.line(
                call("store", lane,
                     concat(start, " + ", first * element, ", ", cast(variable(stored), lane), ", ", bytes)) +
                ";");
            continue;
        }
        for (size_t i = 0; i < run.size(); ++i) {
            const int at = run[i].second * element;
            const std::string place =
                concat("*(mh_", name_of(lane), "*)(", start, " + ", (first + static_cast<int64_t>(i)) * element, ")");
            function_.line(
                concat(place, " = (", operand(run[i].first, at / size_, lane), ")[", at % size_ / element, "];"));
        }
    }
}

void Lanes::scatter(const arith::LaneWrite& write) {
    const int width = arith::width_of(write.value);
    const std::string indices = spill(write.indices, Int(width)), values = spill(write.value, UInt(width));
    const std::string element = name_of(UInt(ir::width_of(write.type)));
    const std::string place = concat("MH_AT(", element, ", ", function_.value(write.base), ")[", indices, "[i]]");
    function_.line(concat("for (int i = 0; i < ", lanes_, "; ++i) ", place, " = (", element, ")", values, "[i];"));
}

}  // namespace mh::aot
