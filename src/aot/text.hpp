// Pieces of C. A user's text enters the source only through `quoted`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/function.hpp"

namespace mh::aot {

/// A string literal that holds exactly this text.
std::string quoted(std::string_view text);
/// Null unless the node is a text.
const char* text_in(const graph::Node& node);
std::string joined(const std::vector<std::string>& items);
bool is_word_letter(char c);
bool is_identifier(const std::string& name);
/// The type of a scalar that is passed to or from the user's code.
std::string c_type(Type type);
/// A constant of the type i64.
std::string word_literal(int64_t word);
/// The slot's word that holds a value of a type, and the reverse.
std::string to_word(Type type, const std::string& value);
std::string from_word(Type type, const std::string& word);

}  // namespace mh::aot
