// Each function called at once, against OpenCV on one thread. The arguments choose functions; `explain NAME` explains.
#include <cmath>
#include <opencv2/core/utils/logger.hpp>

#include "bench/calls.hpp"
#include "bench/harness.hpp"

namespace {

const cv::Size kSizes[] = {{64, 64}, {1920, 1080}};
// Several hundred cases share half a minute.
constexpr bench::Effort kBrief{3, 3e-4, 8e-3};

struct Row {
    std::string name;
    double ours, theirs;

    double speedup() const { return theirs / ours; }
};

calls::Inputs make_inputs(const cv::Mat& photo, cv::Size size, int type) {
    cv::Mat first, second;
    cv::resize(photo, first, size, 0, 0, cv::INTER_CUBIC);
    if (CV_MAT_CN(type) == 1) cv::cvtColor(first, first, cv::COLOR_BGR2GRAY);
    cv::flip(first, second, -1);
    return {calls::at_depth(first, CV_MAT_DEPTH(type)), calls::at_depth(second, CV_MAT_DEPTH(type))};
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

void explain(const std::vector<calls::Call>& chosen, const cv::Mat& photo) {
    for (const int type : calls::kTypes) {
        const calls::Inputs in = make_inputs(photo, kSizes[0], type);
        for (const calls::Call& call : chosen) {
            cv::Mat ours, theirs;
            if (!calls::opencv_accepts(call, in, theirs)) continue;
            const std::string text = mh::explain_calls([&] { call.ours(in, ours); });
            std::printf("%s %s\n%s\n", call.name, cv::typeToString(type).c_str(), text.c_str());
        }
    }
}

void print(std::vector<Row> rows, cv::Size size) {
    if (rows.empty()) return;
    std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) { return a.speedup() < b.speedup(); });
    std::printf("%-32s%12s%12s%9s\n", cv::format("%dx%d, in us", size.width, size.height).c_str(), "minihalide",
                CV_VERSION, "speedup");
    for (const Row& row : rows) {
        std::printf("  %-30s%12.2f%12.2f%8.2fx\n", row.name.c_str(), 1e6 * row.ours, 1e6 * row.theirs, row.speedup());
    }
    for (const std::string type : {"8UC1", "8UC3", "16UC1", "32FC1", ""}) {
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

// A call whose result is not OpenCV's is reported, and not timed.
bool compare(const std::vector<calls::Call>& chosen, const cv::Mat& photo, cv::Size size) {
    std::vector<Row> rows;
    bool all_agree = true;
    for (const int type : calls::kTypes) {
        const calls::Inputs in = make_inputs(photo, size, type);
        for (const calls::Call& call : chosen) {
            cv::Mat ours, theirs;
            if (!calls::opencv_accepts(call, in, theirs)) continue;
            const std::string name = call.name + (" " + cv::typeToString(type));
            call.ours(in, ours);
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
    print(rows, size);
    return all_agree;
}

}  // namespace

int main(int argc, char** argv) {
    return bench::exit_status([&] {
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        cv::setNumThreads(1);
        mh::set_num_threads(1);
        const bool explains = argc > 1 && argv[1] == std::string("explain");
        const std::vector<calls::Call> chosen = calls_named({argv + 1 + explains, argv + argc});
        const cv::Mat photo = bench::read_photo(MH_PHOTO);
        if (explains) {
            explain(chosen, photo);
            return true;
        }
        bool all_agree = true;
        for (const cv::Size size : kSizes) all_agree &= compare(chosen, photo, size);
        return all_agree;
    });
}
