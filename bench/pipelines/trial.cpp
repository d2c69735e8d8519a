#include "bench/pipelines/trial.hpp"

#include <minihalide/opencv/mat.hpp>
#include <stdexcept>

namespace bench {
namespace {

struct Preallocated final : mh::Destination {
    explicit Preallocated(const cv::Mat& mat) { view = mh::ArrayTraits<cv::Mat>::view(mat); }
    bool replace(const mh::ImageShape&, mh::SourceLocation) override { return false; }
};

std::vector<mh::Argument> arguments_of(const Mats& images, const std::vector<mh::Argument>& numbers) {
    std::vector<mh::Argument> arguments(images.begin(), images.end());
    arguments.insert(arguments.end(), numbers.begin(), numbers.end());
    return arguments;
}

template <typename Base, typename T>
std::vector<Base*> addresses(std::vector<T>& items) {
    std::vector<Base*> result;
    result.reserve(items.size());
    for (T& item : items) result.push_back(&item);
    return result;
}

}  // namespace

void call_kernel(const mh::DynamicKernel& kernel, const Mats& inputs, const std::vector<mh::Argument>& numbers,
                 const Mats& outputs) {
    std::vector<mh::Argument> arguments = arguments_of(inputs, numbers);
    std::vector<Preallocated> results(outputs.begin(), outputs.end());
    kernel.call(addresses<const mh::Argument>(arguments).data(), static_cast<int>(arguments.size()),
                addresses<mh::Destination>(results).data(), static_cast<int>(results.size()));
}

Trial::Trial(Workload workload, const cv::Mat& photo)
    : workload_(std::move(workload)),
      inputs_(workload_.inputs(photo)),
      theirs_(workload_.output_count),
      temporaries_(kTemporaryCount) {
    run_theirs();
    for (const cv::Mat& output : theirs_) ours_.emplace_back(output.size(), output.type());
}

Trial Trial::next_frame() const {
    Trial copy = *this;
    for (Mats* list : {&copy.inputs_, &copy.ours_, &copy.theirs_}) {
        for (cv::Mat& mat : *list) mat = mat.clone();
    }
    return copy;
}

void Trial::check(const mh::DynamicKernel& kernel) {
    for (cv::Mat& output : ours_) output.reshape(1).setTo(77);
    run_ours(kernel);
    for (size_t i = 0; i < ours_.size(); ++i) {
        const double distance = cv::norm(ours_[i], theirs_[i], cv::NORM_INF);
        // The norm skips a NaN.
        if (distance <= workload_.tolerance && cv::checkRange(ours_[i])) continue;
        throw std::runtime_error(cv::format("result %zu of %s differs from OpenCV's by %g, and %g is allowed.", i,
                                            workload_.name.c_str(), distance, workload_.tolerance));
    }
}

std::string Trial::explain(const mh::DynamicKernel& kernel) const {
    std::vector<mh::Argument> arguments = arguments_of(inputs_, workload_.numbers);
    return kernel.explain(addresses<const mh::Argument>(arguments).data(), static_cast<int>(arguments.size()));
}

size_t Trial::bytes() const {
    size_t total = 0;
    for (const Mats* list : {&inputs_, &ours_}) {
        for (const cv::Mat& mat : *list) total += mat.total() * mat.elemSize();
    }
    return total;
}

}  // namespace bench
