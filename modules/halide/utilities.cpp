#include "halide/utilities.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace Halide::Internal {

std::string get_env_variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

bool starts_with(const std::string& text, const std::string& prefix) { return text.rfind(prefix, 0) == 0; }

bool ends_with(const std::string& text, const std::string& suffix) {
    return text.size() >= suffix.size() && text.compare(text.size() - suffix.size(), suffix.size(), suffix) == 0;
}

std::vector<std::string> split_string(const std::string& text, const std::string& separator) {
    std::vector<std::string> parts;
    size_t start = 0;
    for (size_t end = 0; !separator.empty() && (end = text.find(separator, start)) != std::string::npos;) {
        parts.push_back(text.substr(start, end - start));
        start = end + separator.size();
    }
    parts.push_back(text.substr(start));
    return parts;
}

std::string replace_all(const std::string& text, const std::string& from, const std::string& to) {
    std::string result;
    for (const std::string& part : split_string(text, from)) result += to + part;
    return result.substr(to.size());
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void assert_file_exists(const std::string& path) {
    if (!file_exists(path)) throw RuntimeError("the file '" + path + "' should exist, but does not.");
}

void assert_no_file_exists(const std::string& path) {
    if (file_exists(path)) throw RuntimeError("the file '" + path + "' should not exist, but does.");
}

void ensure_no_file_exists(const std::string& path) {
    std::remove(path.c_str());
    assert_no_file_exists(path);
}

std::string get_test_tmp_dir() {
    const std::string folder = get_env_variable("TMPDIR");
    return folder.empty() ? "/tmp/" : ends_with(folder, "/") ? folder : folder + "/";
}

}  // namespace Halide::Internal
