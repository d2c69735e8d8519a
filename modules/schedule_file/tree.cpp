#include "tree.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <optional>
#include <sstream>
#include <string_view>

namespace mh::schedule_file {
namespace {

constexpr size_t kDeepest = 16;

[[noreturn]] void fail_too_deep(SourceLocation where) {
    throw Error("lists and maps are nested more than " + std::to_string(kDeepest) +
                    " deep, which no schedule needs. Check that each bracket is closed.",
                where);
}

bool starts_with(std::string_view text, std::string_view start) { return text.substr(0, start.size()) == start; }

/// The place of the quote that closes the one at `open`.
size_t closing_quote(std::string_view line, size_t open, SourceLocation where) {
    const char quote = line[open];
    for (size_t i = open + 1; i < line.size(); ++i) {
        if (quote == '"' ? line[i] == '\\' : starts_with(line.substr(i), "''")) {
            ++i;
        } else if (line[i] == quote) {
            return i;
        }
    }
    throw Error("a quote is not closed. Close it on the same line.", where);
}

/// Rewrites OpenCV's dialect as standard YAML, line for line, so that errors keep their line numbers.
class Standardizer {
public:
    void add_line(std::string_view line, SourceLocation where) {
        const size_t first = line.find_first_not_of(" \t");
        const bool is_blank = first == std::string_view::npos || line[first] == '#';
        if (!is_blank && !starts_with(line.substr(first), "%YAML")) {
            if (brackets_.empty() && line.find('\t') < first)
                throw Error("this line is indented with a tab, which YAML forbids. Indent with spaces.", where);
            add_tokens(line, where);
        }
        text_ += '\n';
    }

    const std::string& finish() const {
        if (!brackets_.empty()) throw Error("a bracket is opened here and never closed. Close it.", brackets_.back());
        return text_;
    }

private:
    void add_tokens(std::string_view line, SourceLocation where) {
        bool at_token = true;
        for (size_t i = 0; i < line.size() && line[i] != '#'; ++i) {
            const char c = line[i];
            if (at_token && (c == '"' || c == '\'')) {
                const size_t end = closing_quote(line, i, where);
                text_ += line.substr(i, end + 1 - i);
                i = end;
                continue;
            }
            if (starts_with(line.substr(i), "\xC2\xA0"))
                throw Error("this line has a no-break space, as pasted text can. Type a plain space.", where);
            if (c == '[' || c == '{') brackets_.push_back(where);
            if ((c == ']' || c == '}') && !brackets_.empty()) brackets_.pop_back();
            // yaml-cpp scans all of a bracket before it reports any of it.
            if (brackets_.size() > kDeepest) fail_too_deep(where);
            text_ += c == '\t' ? ' ' : c;
            if (c == ':') text_ += ' ';
            at_token = std::string_view(" \t:,[{").find(c) != std::string_view::npos;
        }
    }

    std::string text_;
    std::vector<SourceLocation> brackets_;
};

std::string standard_yaml(std::string_view text, const char* name) {
    if (text.size() > kMostBytes) {
        throw Error("the file is larger than " + std::to_string(kMostBytes) +
                        " bytes, the limit for a schedule. Share directives through patterns.",
                    {name, 1});
    }
    if (text.find('\0') != std::string_view::npos)
        throw Error("the file is UTF-16, or is not text. Save it as UTF-8.", {name, 1});
    if (starts_with(text, "\xEF\xBB\xBF")) text.remove_prefix(3);
    Standardizer standardizer;
    for (int line = 1; !text.empty(); ++line) {
        const size_t end = std::min(text.find_first_of("\r\n"), text.size());
        standardizer.add_line(text.substr(0, end), {name, line});
        text.remove_prefix(std::min(text.size(), end + (starts_with(text.substr(end), "\r\n") ? 2 : 1)));
    }
    return standardizer.finish();
}

/// YAML::Node is not used, because it follows aliases and sets no useful limit on depth.
class TreeBuilder final : public YAML::EventHandler {
public:
    explicit TreeBuilder(const char* name) : name_(name) { root.where = {name, 1}; }

    void OnDocumentStart(const YAML::Mark&) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t) override { add({Node::Nothing, at(mark)}); }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t) override {
        throw Error("a schedule file cannot use YAML aliases. Share directives through 'patterns'.", at(mark));
    }
    void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t, const std::string& value) override {
        add({Node::Scalar, at(mark), {}, value});
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                         YAML::EmitterStyle::value) override {
        open({Node::List, at(mark)});
    }
    void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {
        open({Node::Map, at(mark)});
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

    SourceLocation at(const YAML::Mark& mark) const { return {name_, std::max(mark.line, 0) + 1}; }

    Node root;

private:
    struct Open {
        Node node;
        std::optional<Node> key;
    };

    void open(Node node) {
        if (open_.size() == kDeepest) fail_too_deep(node.where);
        open_.push_back({std::move(node), {}});
    }

    void close() {
        Node node = std::move(open_.back().node);
        open_.pop_back();
        add(std::move(node));
    }

    void add(Node node) {
        if (open_.empty()) {
            if (node.kind == Node::Nothing) return;
            if (root.kind != Node::Nothing)
                throw Error("a second YAML document starts here. Remove the '---', or mend the indent.", node.where);
            root = std::move(node);
            return;
        }
        auto& [parent, key] = open_.back();
        if (parent.kind == Node::Map && !key) {
            if (node.kind != Node::Scalar) throw Error("a key must be a name. Write 'name: value'.", node.where);
            key = std::move(node);
            return;
        }
        if (key) {
            node.key = std::move(key->text);
            node.where = key->where;
            key.reset();
        }
        parent.children.push_back(std::move(node));
    }

    const char* name_;
    std::vector<Open> open_;
};

}  // namespace

Node read_tree(const std::string& text, const char* name) {
    std::istringstream stream(standard_yaml(text, name));
    TreeBuilder builder(name);
    try {
        YAML::Parser parser(stream);
        // At some stray tokens, such as a comma, yaml-cpp gives empty documents without end.
        for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
            if (documents == 2) throw Error("this is not YAML. Look for a stray ',' or '---'.", builder.root.where);
        }
    } catch (const YAML::Exception& error) {
        throw Error("this is not YAML: " + error.msg + ". Check the indent, colons and brackets here and just above.",
                    builder.at(error.mark));
    }
    return std::move(builder.root);
}

}  // namespace mh::schedule_file
