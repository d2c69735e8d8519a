#include "opencv2/minihalide.hpp"

#include <deque>
#include <minihalide/opencv/at_once.hpp>

namespace cv::mh::detail {
namespace {

void run_on_opencv_threads(int count, void (*work)(void* context, int index), void* context) {
    parallel_for_(cv::Range(0, count), [=](const cv::Range& range) {
        for (int index = range.start; index < range.end; ++index) work(context, index);
    });
}

std::vector<const Argument*> arguments_of(std::initializer_list<Input> inputs) {
    std::vector<const Argument*> arguments;
    for (const Input& input : inputs) arguments.push_back(&input.argument);
    return arguments;
}

}  // namespace

void run_as_opencv(const std::function<void()>& work, SourceLocation where) {
    static const ForeignThreads threads{getNumThreads, run_on_opencv_threads};
    try {
        const ThreadScope scope(threads);
        work();
    } catch (const InternalError& failure) {
        error(cv::Error::StsInternal, failure.what(), "cv::mh", where.file, where.line);
    } catch (const ::mh::Error& failure) {
        error(cv::Error::StsBadArg, failure.what(), "cv::mh", where.file, where.line);
    }
}

void call(const DynamicKernel& kernel, std::initializer_list<Input> inputs,
          std::initializer_list<const _OutputArray*> outputs, SourceLocation where) {
    const std::vector<const Argument*> arguments = arguments_of(inputs);
    at_once::Kept kept;
    std::deque<at_once::ArrayOutput> arrays;
    std::vector<Destination*> results;
    for (const _OutputArray* output : outputs) results.push_back(&arrays.emplace_back(*output, kept));
    const int argument_count = static_cast<int>(arguments.size()), result_count = static_cast<int>(results.size());
    run([&] { kernel.call(arguments.data(), argument_count, results.data(), result_count, {}); }, where);
}

String explain(const DynamicKernel& kernel, std::initializer_list<Input> inputs, SourceLocation where) {
    return run([&] { return kernel.explain(arguments_of(inputs).data(), static_cast<int>(inputs.size()), {}); }, where);
}

}  // namespace cv::mh::detail
