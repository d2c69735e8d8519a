#include "aot/text.hpp"

#include <algorithm>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::aot {

std::string quoted(std::string_view text) {
    std::string literal = "\"";
    for (const unsigned char c : text) {
        if (c == '\n') {
            literal += "\\n\"\n    \"";
        } else if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?') {
            literal += static_cast<char>(c);
        } else {
            literal += concat("\\", c >> 6, c >> 3 & 7, c & 7);
        }
    }
    return literal + '"';
}

const char* text_in(const graph::Node& node) {
    return node.type.is_handle() && node.op == Op::Const ? bit_cast<const char*>(node.value) : nullptr;
}

std::string joined(const std::vector<std::string>& items) {
    std::string text;
    for (const std::string& item : items) text.append(text.empty() ? "" : ", ").append(item);
    return text;
}

bool is_word_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool is_identifier(const std::string& name) {
    return !name.empty() && std::all_of(name.begin(), name.end(), is_word_letter) && name[0] > '9';
}

std::string c_type(Type type) {
    if (type.is_handle()) return "const void*";
    if (type.is_bool()) return "bool";
    if (type.is_float() && type.bits() > 16) return type.bits() == 32 ? "float" : "double";
    return concat(type.is_int() ? "int" : "uint", type.bits(), "_t");
}

std::string word_literal(int64_t word) { return word == INT64_MIN ? "INT64_MIN" : concat(word); }

std::string to_word(Type type, const std::string& value) {
    if (!type.is_float()) return concat("(i64)", value);
    return concat(type.bits() == 32 ? "(i64)as_uint(" : "(i64)as_ulong(", value, ")");
}

std::string from_word(Type type, const std::string& word) {
    if (type.is_float()) return concat(type.bits() == 32 ? "as_float((u32)" : "as_double((u64)", word, ")");
    return type.is_bool() ? word + " != 0" : word;
}

}  // namespace mh::aot
