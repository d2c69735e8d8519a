#include "api/call_context.hpp"

#include <cstdio>

namespace mh::api {

void print_message(void*, const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace mh::api
