// One version of OpenCV as a contender. The first side also brings minihalide, and sets the problems.
#include <opencv2/imgproc.hpp>

#include "bench/headline/side.hpp"
#include "bench/pipelines/trial.hpp"

#ifdef IS_FIRST_SIDE
#include <minihalide/threads.hpp>

#include "bench/headline/photo.hpp"
#endif

namespace headline {
namespace {

using bench::Mats;

bench::Workload workload_named(const std::string& name) {
    for (const bench::Workload& workload : bench::nine_pipelines()) {
        if (workload.name == name) return workload;
    }
    throw std::runtime_error("there is no pipeline '" + name + "'.");
}

Mats mats_of(const std::vector<Picture>& pictures) {
    Mats mats;
    for (const Picture& picture : pictures) {
        const int type = CV_MAKETYPE(picture.is_float ? CV_32F : CV_8U, picture.channels);
        mats.emplace_back(picture.height, picture.width, type, picture.data);
    }
    return mats;
}

Run prepare_opencv(const Problem& problem, const std::string&, int threads) {
    cv::setNumThreads(threads);
    return [theirs = workload_named(problem.name).theirs,
            temporaries = Mats(bench::kTemporaryCount)](const Frame& frame) mutable {
        Mats outputs = mats_of({frame.output});
        theirs(mats_of(frame.inputs), outputs, temporaries);
    };
}

#ifdef IS_FIRST_SIDE
Run prepare_minihalide(const Problem& problem, const std::string& target, int threads) {
    mh::set_num_threads(threads);
    const bench::Workload workload = workload_named(problem.name);
    const mh::DynamicKernel kernel = target.empty() ? workload.ours() : workload.ours().on(mh::Target(target));
    return [kernel, numbers = workload.numbers](const Frame& frame) {
        bench::call_kernel(kernel, mats_of(frame.inputs), numbers, mats_of({frame.output}));
    };
}

Problem make_problem(const std::string& name, int width, int height) {
    const bench::Workload workload = workload_named(name);
    const auto mats = std::make_shared<Mats>(workload.inputs(photo({width, height})));
    Mats outputs(1), temporaries(bench::kTemporaryCount);
    workload.theirs(*mats, outputs, temporaries);
    Problem problem{name, width, height, {{}, picture_of(outputs[0])}, workload.tolerance, mats};
    for (const cv::Mat& input : *mats) problem.solved.inputs.push_back(picture_of(input));
    mats->push_back(outputs[0]);
    return problem;
}
#endif

Side make_side() {
    const std::string name = "OpenCV " CV_VERSION;
    Side side{{{name, prepare_opencv}},
              name + (cv::checkHardwareSupport(CV_CPU_AVX512_SKX) ? " may use AVX-512" : " is without AVX-512") +
                  (cv::ipp::useIPP() ? ", and has " + cv::ipp::getIppVersion() + "." : ", and has no IPP.")};
#ifdef IS_FIRST_SIDE
    side.contenders.insert(side.contenders.begin(), {"minihalide", prepare_minihalide});
    for (const bench::Workload& workload : bench::nine_pipelines()) side.pipelines.push_back(workload.name);
    side.problem = make_problem;
#endif
    return side;
}

}  // namespace
}  // namespace headline

const headline::Side* headline_side() {
    static const headline::Side side = headline::make_side();
    return &side;
}
