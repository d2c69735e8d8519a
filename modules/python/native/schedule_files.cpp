// Schedule files, and tuning.
#include "func.hpp"
#include "kernel.hpp"
#include "minihalide/tuning.hpp"
#include "released.hpp"

namespace mh::python {
namespace {

std::vector<Argument> listed(const Arguments& arguments) {
    std::vector<Argument> list;
    for (int i = 0; i < arguments.size(); ++i) list.push_back(*arguments.data()[i]);
    return list;
}

/// In the order of minihalide.Tuning's fields.
nb::tuple fields_of(const Tuning& tuning) {
    nb::list moves;
    for (const Tuning::Move& move : tuning.moves) moves.append(nb::make_tuple(move.description, move.speed_up));
    return nb::make_tuple(ScheduleFile(tuning.schedule), tuning.automatic_seconds, tuning.best_seconds,
                          tuning.elapsed_seconds, tuning.candidates, moves, to_list(tuning.refusals),
                          to_list(tuning.faults));
}

nb::tuple tune_kernel(const Kernel& kernel, const nb::tuple& values, nb::handle lowering, double seconds,
                      const nb::callable& progress) {
    const Arguments arguments(kernel, values);
    const LoweringScope scope(lowering);
    TuneOptions options;
    options.seconds = seconds;
    options.progress = [&](const Tuning& so_far) {
        const nb::gil_scoped_acquire acquire;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        return nb::cast<bool>(progress(fields_of(so_far)));
    };
    DynamicKernel tuned = kernel.compiled;
    std::unique_ptr<Tuning> tuning;
    run_released([&] {
        const int result_count = static_cast<int>(kernel.results.size());
        tuning = std::make_unique<Tuning>(tune(tuned, listed(arguments), result_count, options));
    });
    return fields_of(*tuning);
}

}  // namespace

void bind_schedule_files(nb::module_& module) {
    nb::class_<ScheduleFile>(module, "ScheduleFile")
        .def_static("load", [](const std::string& path) { return ScheduleFile::load(path); })
        .def_static("parse", &ScheduleFile::parse)
        .def_static("of_pipeline", [](const Pipeline& pipeline) { return ScheduleFile::of(pipeline); })
        .def_static("of_kernel",
                    [](const Kernel& kernel, const nb::tuple& values) {
                        return ScheduleFile::of(kernel.compiled, listed(Arguments(kernel, values)));
                    })
        .def("apply", [](const ScheduleFile& self, const Pipeline& pipeline) { self.apply(pipeline); })
        .def("apply_to_layer",
             [](const ScheduleFile& self, const Pipeline& pipeline) { return self.apply_to_layer(pipeline); })
        .def("scheduled",
             [](const ScheduleFile& self, Kernel kernel) {
                 self.apply(kernel.compiled);
                 return kernel;
             })
        .def("entries", [](const ScheduleFile& self) { return to_list(self.entries()); })
        .def("text", &ScheduleFile::text)
        .def("save", [](const ScheduleFile& self, const std::string& path) { self.save(path); });
    module.def("tune", &tune_kernel);
}

}  // namespace mh::python
