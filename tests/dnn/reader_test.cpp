#include "onnx/reader.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "model_writer.hpp"
#include "reader_checks.hpp"

namespace mh::dnn {
namespace {

using namespace onnx_writer;
using testing::ElementsAre;
using testing::HasSubstr;
namespace fs = std::filesystem;

Model parse(const std::string& bytes) { return read_model(bytes.data(), bytes.size()); }

template <typename Read>
std::string error_of(Read read) {
    try {
        read();
    } catch (const Error& error) {
        return error.what();
    }
    return "accepted";
}

std::string refusal(const std::string& bytes) {
    return error_of([&] { parse(bytes); });
}

/// A model whose output is one initializer.
std::string weight(int code, const Extents& shape, const std::string& elements) {
    return model(initializer("w", code, shape, elements) + output("w"));
}

Data result(const Model& model, int output = 0) { return model.values[model.outputs[output].value].data.value(); }

template <typename T>
std::vector<T> elements(const Data& data) {
    const T* first = static_cast<const T*>(data.elements.get());
    return {first, first + std::accumulate(data.shape.begin(), data.shape.end(), 1, std::multiplies<>())};
}

Names node_names(const Model& model) {
    Names names;
    for (const Node& node : model.nodes) names.push_back(node.name);
    return names;
}

TEST(Reader, ReadsNodesPortsAndAttributes) {
    const Model read = parse(
        model(input("x", {-1, 3}) + input("w", {1}) + initializer("w", kFloat, {1}, raw<float>({2})) + output("y") +
                  node("Op", {"x", "", "w"}, {"", "y"},
                       integer("a", -5) + integers("b", {1, -2}) + real("c", 0.5F) + word("d", "edge") +
                           attribute("e", 5, field(6, "any graph")) + attribute("f", 2, "") + in_domain("ai.onnx")),
              13));
    ASSERT_EQ(read.inputs.size(), 1U);
    EXPECT_EQ(read.inputs[0].type, Float(32));
    EXPECT_EQ(read.inputs[0].shape, Extents({-1, 3}));
    EXPECT_EQ(read.outputs[0].type, Type());
    EXPECT_FALSE(read.outputs[0].shape);
    const Node& node = read.nodes.at(0);
    EXPECT_EQ(node.opset, 13);
    EXPECT_EQ(node.domain, "");
    EXPECT_THAT(node.inputs, ElementsAre(read.inputs[0].value, -1, testing::Ge(0)));
    EXPECT_THAT(node.outputs, ElementsAre(-1, read.outputs[0].value));
    ASSERT_EQ(node.attributes.size(), 6U);
    EXPECT_THAT(node.attributes[0].integers, ElementsAre(-5));
    EXPECT_THAT(node.attributes[1].integers, ElementsAre(1, -2));
    EXPECT_THAT(node.attributes[2].reals, ElementsAre(0.5F));
    EXPECT_EQ(node.attributes[3].text, "edge");
    EXPECT_EQ(node.attributes[4].kind, Attribute::Other);
    EXPECT_THAT(node.attributes[5].integers, ElementsAre(0));
}

template <typename T>
void expect_listed(int code, uint32_t number, const Extents& values) {
    const std::vector<T> expected(values.begin(), values.end());
    for (const std::string& form : {raw(expected), packed_field(number, values), integer_fields(number, values),
                                    packed_field(number, {values[0]}) + integer_field(number, values[1])}) {
        const Data data = result(parse(weight(code, {2}, form)));
        EXPECT_EQ(data.type.bytes(), static_cast<int>(sizeof(T)));
        EXPECT_EQ(elements<T>(data), expected) << code;
    }
}

TEST(Reader, ReadsEveryFormOfElements) {
    expect_listed<int8_t>(kInt8, 5, {-128, 127});
    expect_listed<uint8_t>(kUint8, 5, {255, 1});
    expect_listed<int16_t>(kInt16, 5, {-32768, 9});
    expect_listed<uint16_t>(kUint16, 5, {65535, 9});
    expect_listed<uint16_t>(kFloat16, 5, {0xbc00, 1});
    expect_listed<uint16_t>(kBfloat16, 5, {0xbf80, 1});
    expect_listed<int32_t>(kInt32, 5, {INT32_MIN, 9});
    expect_listed<int64_t>(kInt64, 7, {INT64_MIN, INT64_MAX});
    expect_listed<uint32_t>(kUint32, 11, {UINT32_MAX, 9});
    expect_listed<uint64_t>(kUint64, 11, {-1, 9});
    for (const std::string& form : {field(4, bytes_of<float>({1, 2})), real_field(4, 1) + real_field(4, 2)}) {
        EXPECT_THAT(elements<float>(result(parse(weight(kFloat, {2}, form)))), ElementsAre(1, 2));
    }
    EXPECT_THAT(elements<double>(result(parse(weight(kDouble, {}, field(10, bytes_of<double>({0.1})))))),
                ElementsAre(0.1));
    for (const std::string& form : {raw<uint8_t>({0, 7}), packed_field(5, {0, 256})}) {
        EXPECT_THAT(elements<uint8_t>(result(parse(weight(kBool, {2}, form)))), ElementsAre(0, 1));
    }
    EXPECT_THAT(result(parse(weight(kFloat, {3, 0}, ""))).shape, ElementsAre(3, 0));
}

TEST(Reader, ConstantsBecomeInitializers) {
    const auto constant = [](const std::string& value) {
        const Model read = parse(model(node("Constant", {}, {"c"}, value) + output("c")));
        EXPECT_TRUE(read.nodes.empty());
        return result(read);
    };
    EXPECT_THAT(elements<int8_t>(constant(attribute("value", 4, field(5, tensor("", kInt8, {1}, raw<int8_t>({-3})))))),
                ElementsAre(-3));
    EXPECT_THAT(constant(integer("value_int", 4)).shape, ElementsAre());
    EXPECT_THAT(constant(integers("value_ints", {})).shape, ElementsAre(0));
    EXPECT_THAT(elements<int64_t>(constant(integers("value_ints", {4, 5}))), ElementsAre(4, 5));
    EXPECT_THAT(elements<float>(constant(real("value_float", 2))), ElementsAre(2));
    EXPECT_THAT(elements<float>(constant(attribute("value_floats", 6, field(7, bytes_of<float>({1, 2}))))),
                ElementsAre(1, 2));
    EXPECT_THAT(error_of([&] { constant(word("value_string", "a")); }), HasSubstr("type string"));
    EXPECT_THAT(error_of([&] { constant(attribute("sparse_value", 11, field(22, ""))); }), HasSubstr("sparse"));
    EXPECT_THAT(error_of([&] { constant(real("value_int", 1)); }), HasSubstr("wrong type"));
    EXPECT_THAT(error_of([&] { constant(""); }), HasSubstr("one attribute"));
}

TEST(Reader, OnlyAUsedTensorNeedsATypeThatWeHave) {
    const std::string graph = initializer("s", kString, {1}, field(6, "a")) + input("x", {1});
    EXPECT_EQ(refusal(model(graph + output("x"))), "accepted");
    EXPECT_THAT(refusal(model(graph + node("Split", {"s"}, {"y"}) + output("y"))),
                HasSubstr("'s', which node 'Split_0' (Split) reads: the element type string"));
}

TEST(Reader, SortsAndNamesNodes) {
    const Model read =
        parse(model(node("Add", {"a", "b"}, {"c"}, named("Neg_2")) + node("Abs", {"a"}, {"b"}, named("Neg_2")) +
                    node("Neg", {"x"}, {"a"}) + input("x", {}) + output("c")));
    EXPECT_THAT(node_names(read), ElementsAre("Neg_3", "Neg_2_1", "Neg_2"));
}

TEST(Reader, SortsALongChainThatIsWrittenBackwards) {
    std::string graph = input("0", {}) + output("30000");
    for (int i = 30000; i > 0; --i) graph += node("Neg", {std::to_string(i - 1)}, {std::to_string(i)}, named("n"));
    EXPECT_EQ(broken_promise(parse(model(graph))), "");
}

TEST(Reader, NamesArePrintableUtf8) {
    const std::string name = "größe\xff\n\xed\xa0\x80";
    EXPECT_EQ(parse(model(input(name, {}) + output(name))).values[0].name, R"(größe\xff\x0a\xed\xa0\x80)");
}

TEST(Reader, InlinesFunctions) {
    const std::string usual = field(11, field(1, "slope") + real_field(2, 3) + integer_field(20, 1));
    const Model read = parse(
        model(input("x", {}) + node("F", {"x"}, {"t"}, in_domain("my") + named("one") + real("slope", 2)) +
              node("F", {"t"}, {"y"}, in_domain("my") + named("two")) + output("y")) +
        function("my", "F", {"a", "optional"}, {"b"},
                 {bare_node("Elu", {"a"}, {"t"},
                            attribute("alpha", 1, field(21, "slope")) + attribute("beta", 1, field(21, "absent"))),
                  bare_node("Clip", {"t", "optional"}, {"b"})},
                 usual + field(9, integer_field(2, 18))));
    EXPECT_EQ(broken_promise(read), "");
    ASSERT_THAT(node_names(read), ElementsAre("one/Elu", "one/Clip", "two/Elu", "two/Clip"));
    ASSERT_EQ(read.nodes[0].attributes.size(), 1U);
    EXPECT_EQ(read.nodes[0].attributes[0].name, "alpha");
    EXPECT_THAT(read.nodes[0].attributes[0].reals, ElementsAre(2));
    EXPECT_THAT(read.nodes[2].attributes.at(0).reals, ElementsAre(3));
    EXPECT_THAT(read.nodes[3].inputs, ElementsAre(read.nodes[2].outputs[0], -1));
    EXPECT_EQ(read.nodes[3].outputs[0], read.outputs[0].value);
    EXPECT_EQ(read.nodes[3].opset, 18);
}

TEST(Reader, RefusesFunctionsThatExpandWithoutBound) {
    std::string bytes = model(input("x", {}) + node("0", {}, {}) + output("x"));
    EXPECT_THAT(refusal(bytes + function("", "0", {}, {}, {bare_node("0", {}, {})})), HasSubstr("calls itself"));
    for (int i = 0; i < 40; ++i) {
        const std::string call = bare_node(std::to_string(i + 1), {}, {});
        bytes += function("", std::to_string(i), {}, {}, {call, call});
    }
    EXPECT_THAT(refusal(bytes), HasSubstr("limit of 250000 nodes"));
    const std::string large = bare_node("Op", {}, {}, word("text", std::string(1 << 20, 'a')));
    EXPECT_THAT(refusal(bytes + function("", "40", {}, {}, {large})), HasSubstr("expand beyond"));
}

TEST(Reader, NamesWhatIsInconsistent) {
    const std::string ports = input("x", {1}) + output("y"), relu = node("Relu", {"x"}, {"y"});
    const std::pair<std::string, const char*> cases[] = {
        {"", "is empty"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git-lfs pointer"},
        {"<html>\n404\n</html>\n", "is text"},
        {"PK\3\4", "zip archive"},
        {model(ports + relu, 6), "opset 6 is not supported"},
        {model(ports + relu, 1000), "opset 1000 is not supported"},
        {model(ports + node("Op", {"x"}, {"y"}, in_domain("other"))), "Op is of the domain 'other'"},
        {model(ports), "the output 'y': nothing defines it"},
        {model(input("x", {1})), "no output"},
        {model(ports + node("Relu", {"z"}, {"y"})), "'z', which node 'Relu_0' (Relu) reads: nothing defines it"},
        {model(ports + relu + relu), "'y' is defined twice"},
        {model(ports + input("x", {1}) + relu), "'x' is defined twice"},
        {model(ports + node("Neg", {"y"}, {"z"}) + node("Neg", {"z"}, {"y"})), "cycle"},
        {model(ports + node("", {"x"}, {"y"})), "no operator"},
        {model(ports + node("Op", {"x"}, {"y"}, integer("a", 1) + integer("a", 1))), "'a' twice"},
        {model(ports + node("Op", {"x"}, {"y"}, attribute("a", 2, real_field(2, 1)))), "what its type says"},
        {model(ports + node("Op", {"x"}, {"y"}, attribute("a", 4, ""))), "what its type says"},
        {model(input("y", {-2}) + output("y")), "negative"},
        {model(input("y", {1}, kString) + output("y")), "type string"},
        {model(field(11, field(1, "y")) + output("y")), "not declared as a tensor"},
        {model(input(std::string(70000, 'a'), {})), "a name has 70000 bytes"},
        {model(integer_field(1, 5)), "wrong kind"},
        {weight(kFloat, {3}, raw<float>({1, 2})), "it has 8 bytes, but a float32 tensor of the shape [3] needs 12"},
        {weight(kFloat, {1}, raw<float>({1, 2})), "it has 8 bytes"},
        {weight(kFloat, {1 << 29}, ""), "it has 0 bytes"},
        {weight(kInt64, {1 << 29}, packed_field(7, {1})), "fewer numbers"},
        {weight(kInt64, {2}, packed_field(7, {1000})), "fewer numbers"},
        {weight(kInt64, {1}, packed_field(5, {1})), "fewer numbers"},
        {weight(kInt64, {1}, packed_field(7, {1, 2})), "more numbers"},
        {weight(kFloat, {1}, field(4, bytes_of<float>({1, 2}))), "more numbers"},
        {weight(kFloat, {1}, field(4, "abcde")), "within a number"},
        {weight(kFloat, {1}, raw<float>({1}) + real_field(4, 1)), "given twice"},
        {weight(kFloat, {-1}, ""), "negative"},
        {weight(kFloat, {1LL << 32, 1LL << 32}, ""), "beyond the limit"},
        {weight(kFloat, {0, 1 << 20, 1 << 20}, ""), "beyond the limit"},
        {weight(kFloat, Extents(13, 1), raw<float>({1})), "13 axes"},
        {weight(99, {}, ""), "unknown (99)"},
        {weight(kFloat, {1}, external("w.bin")), "by its path"}};
    for (const auto& [bytes, cause] : cases) EXPECT_THAT(refusal(bytes), HasSubstr(cause));
}

TEST(Reader, RefusesEveryTruncation) {
    const std::string bytes = varied_model();
    EXPECT_EQ(broken_promise(parse(bytes)), "");
    for (size_t size = 0; size < bytes.size(); ++size) EXPECT_NE(refusal(bytes.substr(0, size)), "accepted") << size;
}

TEST(Reader, AMutatedModelIsRefusedOrSound) {
    std::mt19937 random(1);
    const std::string original = varied_model();
    int accepted = 0;
    for (int trial = 0; trial < 10000; ++trial) {
        std::string bytes = original;
        for (int i = 0; i <= trial % 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random() >> trial % 31);
        const auto check = [&] { EXPECT_EQ(broken_promise(parse(bytes)), "") << trial; };
        if (error_of(check) == "accepted") ++accepted;
    }
    EXPECT_GT(accepted, 100);
    EXPECT_LT(accepted, 9000);
}

class ReaderOfFiles : public testing::Test {
protected:
    void SetUp() override {
        std::string pattern = testing::TempDir() + "reader-XXXXXX";
        ASSERT_NE(mkdtemp(pattern.data()), nullptr);
        root_ = pattern;
    }
    void TearDown() override { fs::remove_all(root_); }

    std::string path(const std::string& name) const { return root_ / name; }
    std::string write(const std::string& name, const std::string& bytes) const {
        fs::create_directories((root_ / name).parent_path());
        std::ofstream(path(name), std::ios::binary) << bytes;
        return path(name);
    }
    std::string refusal_of(const std::string& elements) const {
        return error_of([&] { read_model(write("net/model.onnx", weight(kFloat, {2}, elements))); });
    }

private:
    fs::path root_;
};

TEST_F(ReaderOfFiles, WeightsAreAlignedOwnedAloneAndOutliveTheFile) {
    for (const int count : {1, 2047, 20000, 600000}) {
        std::vector<int32_t> numbers(count);
        std::iota(numbers.begin(), numbers.end(), -9);
        const std::string listed = packed_field(5, {numbers.begin(), numbers.end()});
        const Model read =
            read_model(write("a.onnx", model(initializer("a", kInt32, {count}, raw(numbers)) +
                                             initializer("b", kInt32, {count}, listed) + output("a") + output("b"))));
        write("a.onnx", "");
        for (const Value& value : read.values) {
            const Data& data = value.data.value();
            EXPECT_EQ(reinterpret_cast<uintptr_t>(data.elements.get()) % 64, 0U);
            EXPECT_EQ(data.elements.use_count(), 1);
            EXPECT_TRUE(elements<int32_t>(data) == numbers);
        }
    }
}

TEST_F(ReaderOfFiles, ReadsWeightFilesAndSharesTiedWeights) {
    write("sub/w.bin", "x" + bytes_of<float>({1, 2, 3}));
    const std::string graph = initializer("a", kFloat, {2}, external("sub/w.bin", "1", "8")) +
                              initializer("b", kFloat, {1}, external("sub/w.bin", "9")) +
                              initializer("c", kFloat, {1, 2}, external("./sub/w.bin", "1")) + output("a") +
                              output("b") + output("c");
    const Model read = read_model(write("m.onnx", model(graph)));
    EXPECT_THAT(elements<float>(result(read, 0)), ElementsAre(1, 2));
    EXPECT_THAT(elements<float>(result(read, 1)), ElementsAre(3));
    EXPECT_EQ(result(read, 2).elements, result(read, 0).elements);
    write("m.onnx", model(graph + initializer("d", kFloat, {3}, external("sub/w.bin"))));
    EXPECT_THAT(error_of([&] { read_model(path("m.onnx")); }), HasSubstr("overlap"));
}

TEST_F(ReaderOfFiles, RefusesWeightsThatTheFileDoesNotHold) {
    write("net/w.bin", bytes_of<float>({1, 2}));
    ASSERT_EQ(mkfifo(path("net/pipe").c_str(), 0600), 0);
    EXPECT_EQ(refusal_of(external("w.bin")), "accepted");
    EXPECT_THAT(refusal_of(external("w.bin", "1")), HasSubstr("has only 8"));
    EXPECT_THAT(refusal_of(external("w.bin", "18446744073709551615")), HasSubstr("has only 8"));
    EXPECT_THAT(refusal_of(external("w.bin", "-1")), HasSubstr("not a number"));
    EXPECT_THAT(refusal_of(external("w.bin", "0", "4")), HasSubstr("its length is 4"));
    EXPECT_THAT(refusal_of(external("missing.bin")), HasSubstr("missing.bin"));
    EXPECT_THAT(refusal_of(external("")), HasSubstr("names no file"));
    EXPECT_THAT(refusal_of(external(".")), HasSubstr("a directory"));
    EXPECT_THAT(refusal_of(external("pipe")), HasSubstr("a pipe"));
}

TEST_F(ReaderOfFiles, RefusesWeightsOutsideTheFolder) {
    const std::string outside = write("network/w.bin", bytes_of<float>({1, 2}));
    write("net/w.bin", bytes_of<float>({1, 2}));
    fs::create_symlink(outside, path("net/link"));
    fs::create_symlink("../network", path("net/folder"));
    fs::create_symlink("w.bin", path("net/inner"));
    for (const std::string& location : Names{outside, "../network/w.bin", "link", "folder/w.bin", ".."}) {
        EXPECT_THAT(refusal_of(external(location)), HasSubstr("leaves the model's folder")) << location;
    }
    EXPECT_EQ(refusal_of(external("inner")), "accepted");
}

TEST_F(ReaderOfFiles, FollowsTheLinksOfADownloadCache) {
    fs::create_directory(path("snapshot"));
    fs::create_symlink(write("blobs/1", weight(kFloat, {1}, external("w.bin"))), path("snapshot/m.onnx"));
    fs::create_symlink(write("blobs/2", bytes_of<float>({5})), path("snapshot/w.bin"));
    EXPECT_THAT(elements<float>(result(read_model(path("snapshot/m.onnx")))), ElementsAre(5));
}

TEST_F(ReaderOfFiles, RefusesWhatIsNoFile) {
    ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
    EXPECT_THAT(error_of([&] { read_model(path("pipe")); }), HasSubstr("a pipe"));
    EXPECT_THAT(error_of([&] { read_model(path("")); }), HasSubstr("a directory"));
    EXPECT_THAT(error_of([&] { read_model(path("missing")); }), HasSubstr("No such file"));
    EXPECT_THAT(error_of([&] { read_model(write("empty", "")); }), HasSubstr("is empty"));
}

}  // namespace
}  // namespace mh::dnn
