// Each function called at once, against OpenCV on one thread. The arguments choose functions; `explain NAME` explains.
// `--size WxH` and `--type 16SC1`, once or more, replace the usual ones, and `--strided` cuts each image out of a wider
// one.
#include <cmath>
#include <opencv2/core/utils/logger.hpp>

#include "bench/calls.hpp"
#include "bench/harness.hpp"

namespace {

// Several hundred cases share half a minute.
constexpr bench::Effort kBrief{3, 3e-4, 8e-3};

struct Row {
    std::string name;
    double ours, theirs;

    double speedup() const { return theirs / ours; }
};

struct Options {
    std::vector<std::string> names;
    std::vector<cv::Size> sizes;
    std::vector<int> types;
    bool explains = false, is_strided = false;
};

int type_named(const std::string& name) {
    for (int type = 0; type < CV_MAKETYPE(0, 5); ++type) {
        if (CV_MAT_DEPTH(type) <= CV_64F && CV_MAT_CN(type) != 2 && cv::typeToString(type) == "CV_" + name) return type;
    }
    throw std::runtime_error("'" + name + "' is not a type such as 8UC3, of one, three or four channels.");
}

Options read_options(const std::vector<std::string>& words) {
    Options options;
    for (size_t i = 0; i < words.size(); ++i) {
        const bool has_value = i + 1 < words.size();
        if (cv::Size size; words[i] == "--size" && has_value) {
            if (std::sscanf(words[++i].c_str(), "%dx%d", &size.width, &size.height) != 2 || size.empty())
                throw std::runtime_error("'" + words[i] + "' is not a size such as 640x480.");
            options.sizes.push_back(size);
        } else if (words[i] == "--type" && has_value) {
            options.types.push_back(type_named(words[++i]));
        } else if (words[i] == "--strided" || words[i] == "explain") {
            (words[i] == "explain" ? options.explains : options.is_strided) = true;
        } else {
            options.names.push_back(words[i]);
        }
    }
    if (options.sizes.empty()) options.sizes = {{64, 64}, {1920, 1080}};
    if (options.types.empty()) options.types.assign(std::begin(calls::kTypes), std::end(calls::kTypes));
    return options;
}

calls::Inputs make_inputs(const cv::Mat& photo, cv::Size size, int type, bool is_strided) {
    const int margin = is_strided ? 5 : 0;
    cv::Mat first, second;
    cv::resize(photo, first, size + cv::Size(2 * margin, 0), 0, 0, cv::INTER_CUBIC);
    if (CV_MAT_CN(type) != 3)
        cv::cvtColor(first, first, CV_MAT_CN(type) == 1 ? cv::COLOR_BGR2GRAY : cv::COLOR_BGR2BGRA);
    cv::flip(first, second, -1);
    const cv::Rect part({margin, 0}, size);
    return {calls::at_depth(first, CV_MAT_DEPTH(type))(part), calls::at_depth(second, CV_MAT_DEPTH(type))(part)};
}

// "resize" names each of "resize/linear" and so on.
std::vector<calls::Call> calls_named(const std::vector<std::string>& names) {
    if (names.empty()) return {std::begin(calls::kCalls), std::end(calls::kCalls)};
    std::vector<calls::Call> chosen;
    for (const std::string& name : names) {
        const size_t before = chosen.size();
        std::string known;
        for (const calls::Call& call : calls::kCalls) {
            if ((call.name + std::string("/")).rfind(name + "/", 0) == 0) chosen.push_back(call);
            known.append(" ").append(call.name);
        }
        if (chosen.size() == before) throw std::runtime_error(known.insert(0, "'" + name + "' is none of") + ".");
    }
    return chosen;
}

void explain(const std::vector<calls::Call>& chosen, const cv::Mat& photo, const Options& options) {
    for (const int type : options.types) {
        const calls::Inputs in = make_inputs(photo, options.sizes[0], type, options.is_strided);
        for (const calls::Call& call : chosen) {
            cv::Mat ours, theirs;
            if (!calls::opencv_accepts(call, in, theirs)) continue;
            const std::string text = mh::explain_calls([&] { call.ours(in, ours); });
            std::printf("%s %s\n%s\n", call.name, cv::typeToString(type).c_str(), text.c_str());
        }
    }
}

void print(std::vector<Row> rows, cv::Size size, const std::vector<int>& types) {
    if (rows.empty()) return;
    std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) { return a.speedup() < b.speedup(); });
    std::printf("%-32s%12s%12s%9s\n", cv::format("%dx%d, in us", size.width, size.height).c_str(), "minihalide",
                CV_VERSION, "speedup");
    for (const Row& row : rows) {
        std::printf("  %-30s%12.2f%12.2f%8.2fx\n", row.name.c_str(), 1e6 * row.ours, 1e6 * row.theirs, row.speedup());
    }
    for (size_t i = 0; i <= types.size(); ++i) {
        const std::string type = i < types.size() ? cv::typeToString(types[i]) : "";
        double logarithms = 0;
        int count = 0;
        for (const Row& row : rows) {
            if (row.name.find(type) == std::string::npos) continue;
            logarithms += std::log(row.speedup());
            ++count;
        }
        if (count == 0) continue;
        std::printf("  %-54s%8.2fx\n", cv::format("geometric mean of %d %s", count, type.c_str()).c_str(),
                    std::exp(logarithms / count));
    }
}

// A call that we refuse, or whose result is not OpenCV's, is reported, and not timed.
bool compare(const std::vector<calls::Call>& chosen, const cv::Mat& photo, cv::Size size, const Options& options) {
    std::vector<Row> rows;
    bool all_agree = true;
    for (const int type : options.types) {
        const calls::Inputs in = make_inputs(photo, size, type, options.is_strided);
        for (const calls::Call& call : chosen) {
            cv::Mat ours, theirs;
            if (!calls::opencv_accepts(call, in, theirs)) continue;
            const std::string name = call.name + (" " + cv::typeToString(type));
            try {
                call.ours(in, ours);
            } catch (const mh::Error& error) {
                std::printf("%s is refused: %s\n", name.c_str(), error.what());
                continue;
            }
            if (const std::string difference = call.difference(ours, theirs); !difference.empty()) {
                std::fprintf(stderr, "%s differs from OpenCV: %s\n", name.c_str(), difference.c_str());
                all_agree = false;
                continue;
            }
            const auto times =
                bench::median_seconds({[&] { call.ours(in, ours); }, [&] { call.theirs(in, theirs); }}, kBrief);
            rows.push_back({name, times[0], times[1]});
        }
    }
    print(rows, size, options.types);
    return all_agree;
}

}  // namespace

int main(int argc, char** argv) {
    return bench::exit_status([&] {
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        cv::setNumThreads(1);
        mh::set_num_threads(1);
        const Options options = read_options({argv + 1, argv + argc});
        const std::vector<calls::Call> chosen = calls_named(options.names);
        const cv::Mat photo = bench::read_photo(MH_PHOTO);
        if (options.explains) {
            explain(chosen, photo, options);
            return true;
        }
        bool all_agree = true;
        for (const cv::Size size : options.sizes) all_agree &= compare(chosen, photo, size, options);
        return all_agree;
    });
}
