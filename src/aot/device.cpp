#include "aot/device.hpp"

#include "aot/text.hpp"
#include "support/error.hpp"

namespace mh::aot {
namespace {

using backend::opencl::Step;
using backend::opencl::Steps;

class StepPrinter {
public:
    StepPrinter(Unit& unit, const Steps& steps, const std::vector<ir::BufferInfo>* buffers)
        : code_(unit), steps_(steps), buffers_(buffers) {}

    std::string define() {
        code_.line("i64* slots = device->slots;");
        print(steps_.body);
        code_.line("return 0;");
        return code_.finish("int", "steps", "mh_device* device");
    }

private:
    // Each has a scope of its own, since steps change the slots.
    void print(const std::vector<Step>& steps) {
        for (const Step& step : steps) {
            code_.open("");
            print(step);
            code_.close();
        }
    }

    void print(const Step& step) {
        if (step.kind == Step::Launch) return launch(step.slot);
        if (step.kind == Step::OnHost) return run_on_host(step);
        if (step.kind == Step::Free) return code_.line(concat("mh_device_free(device, ", step.slot, ");"));
        const std::string value = code_.word(step.values[0]), slot = concat("slots[", step.slot, "]");
        if (step.kind == Step::Fail) return code_.line(concat("return (int)", value, ";"));
        if (step.kind == Step::Allocate)
            return code_.line(concat("MH_TRY(mh_device_allocate(device, ", step.slot, ", ", value, "));"));
        code_.open(step.kind == Step::If ? concat("if (", value, ")")
                                         : concat("for (", slot, " = ", value, "; ", slot, " < ",
                                                  code_.word(step.values[1]), "; ++", slot, ")"));
        print(step.body);
        code_.close();
    }

    void launch(int number) {
        const backend::opencl::Kernel& kernel = steps_.kernels[number];
        std::vector<std::string> words{code_.word(kernel.rows)};
        for (const ir::Expr address : kernel.addresses) words.push_back(code_.word(address));
        for (const ir::Expr word : kernel.words) words.push_back(code_.word(word));
        const std::string columns = code_.word(kernel.columns);
        code_.line(concat("i64 words[] = {", joined(words), "};"));
        code_.line(concat("MH_TRY(mh_launch(device, \"k", number, "\", ", kernel.threads, ", ", columns, ", words, ",
                          kernel.addresses.size(), ", sizeof words, ", kernel.has_words_in_memory ? "true" : "false",
                          "));"));
    }

    void run_on_host(const Step& step) {
        const std::string run = Function(code_.unit, buffers_).define_nest(step.statements);
        code_.line(concat("i64 mapped[", steps_.slot_count, "];"));
        code_.line("__builtin_memcpy(mapped, slots, sizeof mapped);");
        for (const ir::Expr slot : step.values)
            code_.line(concat("MH_TRY(mh_map(device, &mapped[", slot->value, "]));"));
        code_.line(concat("MH_TRY(", run, "(device->task, mapped));"));
        code_.line("mh_unmap(device);");
    }

    Function code_;
    const Steps& steps_;
    const std::vector<ir::BufferInfo>* buffers_;
};

}  // namespace

std::string define_steps(Unit& unit, const Steps& steps, const std::string& pipeline,
                         const std::vector<ir::BufferInfo>* buffers) {
    const std::string body = StepPrinter(unit, steps, buffers).define();
    Function code(unit);
    code.line(concat("static const char source[] =\n    ", quoted(steps.source()), ";"));
    code.line("static void* program;");
    code.line(concat("i64 own[", steps.slot_count, "] = {0};"));
    code.line(concat("mh_memory memories[", steps.slot_count, "] = {{0, 0, 0}};"));
    code.line(concat("mh_device device = {task, 0, own, memories, ", steps.slot_count, "};"));
    code.line(concat("return mh_run_on_device(&device, ", pipeline, "(), slots, source, &program, ", body, ");"));
    return code.finish("int", "run", "mh_task* task, const i64* slots");
}

}  // namespace mh::aot
