// Checks and times the nine pipelines on an OpenCL device. docs/benchmarks.md describes the method.
#include <array>
#include <cmath>
#include <cstdlib>
#include <opencv2/core/ocl.hpp>

#include "bench/gpu/contenders.hpp"
#include "bench/gpu/spy.hpp"
#include "bench/headline/photo.hpp"

namespace bench {
namespace {

enum Column { kOurs, kOpenCv, kHalide, kHalfCopy, kWholeCopy, kOursFromHost, kOpenCvFromHost, kColumnCount };
constexpr const char* kTitles[] = {"ours", "OpenCV", "Halide", "copy/2", "copy", "ours+", "OpenCV+"};
// Each is the time in the first column over that in the second.
constexpr Column kRatios[][2] = {
    {kOpenCv, kOurs}, {kHalide, kOurs}, {kOurs, kHalfCopy}, {kOurs, kWholeCopy}, {kOpenCvFromHost, kOursFromHost}};
constexpr const char* kLegend =
    "Median ms of a call and the wait for it. The data is on the device, but with + it comes from the host and goes "
    "back.\n"
    "With N the bytes of the inputs and the output: copy/2 copies N/2 bytes, which is the same traffic; copy copies "
    "N.\n";

struct Options {
    std::vector<Workload> chosen;
    std::vector<cv::Size> sizes;
    std::string halide;
    double seconds = 0.3;
};

Options parse(const std::vector<std::string>& words) {
    const std::vector<Workload> nine = nine_pipelines();
    Options options;
    for (size_t i = 0; i < words.size(); ++i) {
        const std::string &word = words[i], value = i + 1 < words.size() ? words[i + 1] : "";
        const auto named =
            std::find_if(nine.begin(), nine.end(), [&](const Workload& one) { return one.name == word; });
        if (named != nine.end()) {
            options.chosen.push_back(*named);
            continue;
        }
        ++i;
        cv::Size size;
        if (word == "--size" && std::sscanf(value.c_str(), "%dx%d", &size.width, &size.height) == 2 && !size.empty()) {
            options.sizes.push_back(size);
        } else if (word == "--halide" && !value.empty()) {
            options.halide = value;
        } else if (word != "--seconds" || std::sscanf(value.c_str(), "%lf", &options.seconds) != 1) {
            throw std::runtime_error("bad argument '" + word +
                                     "'. Expected [PIPELINE...] [--size WxH]... [--seconds S].");
        }
    }
    if (options.chosen.empty()) options.chosen = nine;
    if (options.sizes.empty()) options.sizes = {{1920, 1080}, {3840, 2160}, {7680, 4320}};
    return options;
}

// Sends every library through the spy, to the device that minihalide prefers.
void open_device() {
    setenv("OPENCV_OPENCL_RUNTIME", SPY_LIBRARY, 1);
    setenv("MH_OPENCL_LIBRARY", SPY_LIBRARY, 1);
    const std::vector<mh::DeviceInfo> devices = mh::opencl_devices();
    if (devices.empty()) throw std::runtime_error("there is no OpenCL device. Install a driver, or PoCL.");
    setenv("OPENCV_OPENCL_DEVICE", devices[0].is_gpu ? ":GPU:" : ":CPU:", 0);
    if (!cv::ocl::useOpenCL()) throw std::runtime_error("OpenCV finds no OpenCL device: see OPENCV_OPENCL_DEVICE.");
    const cv::ocl::Device& device = cv::ocl::Device::getDefault();
    setenv("MH_OPENCL_DEVICE", device.name().c_str(), 1);
    std::printf("%s, driver %s, with OpenCV " CV_VERSION "\n%s", device.name().c_str(), device.driverVersion().c_str(),
                kLegend);
}

// The share of elements that are further than `distance` from the expected, or are NaN.
double share_beyond(const cv::Mat& result, const cv::Mat& expected, double distance) {
    cv::Mat difference;
    cv::absdiff(result.reshape(1), expected.reshape(1), difference);
    return 1 - cv::countNonZero(difference <= distance) / static_cast<double>(difference.total());
}

// Ours must give the CPU's result. A rival may round otherwise, which a threshold turns into a few wrong pixels.
std::string check(const Task& task, const cv::Mat& result, bool is_ours) {
    const double share = share_beyond(result, task.expected, task.workload.tolerance);
    if (share == 0) return "";
    const std::string text = cv::format("%.3g%% of the result differs from the CPU's", 100 * share);
    const double rounding = cv::norm(task.expected, cv::NORM_INF) / 100;
    if (is_ours || share_beyond(result, task.expected, rounding) > 0.02) throw std::runtime_error(text);
    return "; " + text;
}

std::string describe(const Traffic& traffic, Column column) {
    constexpr size_t kConstantBytes = 256;
    std::string text = cv::format("%d launch%s", traffic.launches, traffic.launches == 1 ? "" : "es");
    if (column >= kOursFromHost) return text;
    for (const auto& [function, bytes] : traffic.moved) {
        const char* what = bytes <= kConstantBytes ? "constants" : "LEAVES THE DEVICE";
        text += cv::format("; %s: %s moves %zu bytes", what, function.c_str(), bytes);
    }
    return text;
}

// The contenders for one row. A column's time is that of its fastest.
class Race {
public:
    explicit Race(const Task& task) : task_(task) {}

    // Checks one, or notes why it failed.
    void enter(Column column, const std::string& way, const std::function<Contender()>& make) {
        Entry& entry = entries_.emplace_back(Entry{column, way});
        try {
            const Contender contender = make();
            contender.run();
            if (contender.result) {
                entry.note = describe(watch(contender.run), column);
                entry.note += check(task_, contender.result(), column == kOurs || column == kOursFromHost);
            }
            entry.contender = contender;
        } catch (const std::exception& error) {
            entry.note = "failed: " + std::string(error.what()).substr(0, 400);
            std::replace(entry.note.begin(), entry.note.end(), '\n', ' ');
        }
    }

    // The columns from `first` to `last` take turns.
    void time(Column first, Column last, double seconds) {
        std::vector<Entry*> timed;
        std::vector<Work> calls;
        for (Entry& entry : entries_) {
            if (entry.column < first || entry.column > last || !entry.contender.run) continue;
            timed.push_back(&entry);
            calls.push_back(entry.contender.run);
        }
        const std::vector<double> times = median_seconds(calls, {5, 1e-3, seconds});
        for (size_t i = 0; i < timed.size(); ++i) timed[i]->milliseconds = 1e3 * times[i];
    }

    // NaN if none worked.
    double best(Column column) const {
        double least = NAN;
        for (const Entry& entry : entries_) {
            if (entry.column == column) least = std::fmin(least, entry.milliseconds);
        }
        return least;
    }

    std::string details() const {
        std::string text;
        for (const Entry& entry : entries_) {
            if (entry.note.empty()) continue;
            const std::string time = entry.contender.run ? cv::format("%.3f", entry.milliseconds) : "";
            text += cv::format("%-12s%-8s%-14s%9s  %s\n", task_.workload.name.c_str(), kTitles[entry.column],
                               entry.way.c_str(), time.c_str(), entry.note.c_str());
        }
        return text;
    }

private:
    struct Entry {
        Column column;
        std::string way, note;
        Contender contender;
        double milliseconds = NAN;
    };

    const Task& task_;
    std::vector<Entry> entries_;
};

Race run_race(const Task& task, const mh::DynamicKernel& kernel, const Options& options) {
    Race race(task);
    const auto enter_libraries = [&](Column ours, Column theirs, Data data) {
        race.enter(ours, "", [&] { return minihalide(task, kernel, data); });
        for (const DeviceCalls& calls : task.workload.on_device) {
            race.enter(theirs, calls.name, [&] { return opencv(task, calls, data); });
        }
    };
    enter_libraries(kOurs, kOpenCv, Data::OnDevice);
    for (const char* scheduler : {"Li2018", "Mullapudi2016", "Anderson2021"}) {
        race.enter(kHalide, scheduler, [&] { return halide(task, options.halide, scheduler); });
    }
    for (const auto copy : {copy_by_driver, copy_by_kernel}) {
        race.enter(kHalfCopy, "", [&] { return copy(task.bytes / 2); });
        race.enter(kWholeCopy, "", [&] { return copy(task.bytes); });
    }
    race.time(kOurs, kWholeCopy, options.seconds);
    // Transfers take so long that they would leave the others few turns.
    enter_libraries(kOursFromHost, kOpenCvFromHost, Data::OnHost);
    race.time(kOursFromHost, kOpenCvFromHost, options.seconds / 2);
    return race;
}

// The times, and then the ratios.
using Row = std::array<double, kColumnCount + std::size(kRatios)>;

void print_row(const std::string& name, const Row& row) {
    std::printf("%-12s", name.c_str());
    for (size_t i = 0; i < row.size(); ++i) {
        const bool is_time = i < kColumnCount;
        const std::string cell = std::isnan(row[i]) ? "failed" : cv::format(is_time ? "%.3f" : "%.2fx", row[i]);
        std::printf("%*s", is_time ? 9 : 15, cell.c_str());
    }
    std::printf("\n");
    std::fflush(stdout);
}

// A failure spoils its whole column, so that the columns' means compare.
void print_summary(const std::vector<Row>& rows) {
    Row mean{}, least = rows[0], most = rows[0];
    for (size_t i = 0; i < mean.size(); ++i) {
        for (const Row& row : rows) {
            mean[i] += std::log(row[i]) / static_cast<double>(rows.size());
            least[i] = std::fmin(least[i], row[i]);
            most[i] = std::fmax(most[i], row[i]);
        }
        mean[i] = std::exp(mean[i]);
    }
    print_row("geom. mean", mean);
    print_row("least", least);
    print_row("most", most);
}

// Prints a table, and tells whether ours always worked.
bool time_size(cv::Size size, const std::vector<mh::DynamicKernel>& kernels, const Options& options) {
    std::printf("\n%-12s", cv::format("%dx%d", size.width, size.height).c_str());
    for (const char* title : kTitles) std::printf("%9s", title);
    for (const auto& [over, under] : kRatios)
        std::printf("%15s", cv::format("%s:%s", kTitles[over], kTitles[under]).c_str());
    std::printf("\n");

    const cv::Mat photo = headline::photo(size);
    std::vector<Row> rows;
    std::string details;
    for (size_t i = 0; i < kernels.size(); ++i) {
        const Task task(options.chosen[i], photo);
        const Race race = run_race(task, kernels[i], options);
        Row& row = rows.emplace_back();
        size_t cell = 0;
        for (; cell < kColumnCount; ++cell) row[cell] = race.best(static_cast<Column>(cell));
        for (const auto& [over, under] : kRatios) row[cell++] = row[over] / row[under];
        print_row(task.workload.name, row);
        details += race.details();
    }
    print_summary(rows);
    std::printf("\n%s", details.c_str());
    return std::none_of(rows.begin(), rows.end(),
                        [](const Row& row) { return std::isnan(row[kOurs] + row[kOursFromHost]); });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::exit_status([&] {
        const bench::Options options = bench::parse({argv + 1, argv + argc});
        bench::open_device();
        std::vector<mh::DynamicKernel> kernels;
        for (const bench::Workload& workload : options.chosen)
            kernels.push_back(workload.ours().on(mh::Target("opencl")));
        bool has_worked = true;
        for (const cv::Size size : options.sizes) has_worked &= bench::time_size(size, kernels, options);
        return has_worked;
    });
}
