#include "runtime/target.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "minihalide/error.hpp"
#include "minihalide/target.hpp"
#include "runtime/cpu.hpp"
#include "runtime/scoped_variable.hpp"

namespace mh::runtime {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Target, ModifiersSetTheirSwitches) {
    const Target target = parse_target("interpreter-poison_scratch-few_registers");
    EXPECT_EQ(target, (Target{Backend::Interpreter, kPoisonScratch | kFewRegisters}));
    EXPECT_EQ(name_of(target), "interpreter-few_registers-poison_scratch");
    EXPECT_EQ(parse_target("oracle-no_optional_rules"), (Target{Backend::Oracle, kNoOptionalRules}));
}

TEST(Target, TheBestOneIsFoundAgainByItsName) { EXPECT_EQ(parse_target(name_of(best_target())), best_target()); }

#if defined(__x86_64__)
TEST(Target, TheBestOneAgreesWithTheCompilersOwnDetection) {
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    const Backend older = __builtin_cpu_supports("sse4.1") ? Backend::Sse4 : Backend::Interpreter;
    EXPECT_EQ(best_target().backend, avx512 ? Backend::Avx512 : avx2 ? Backend::Avx2 : older);
    EXPECT_EQ(best_target().has(kVbmi), __builtin_cpu_supports("avx512vbmi") != 0);
    EXPECT_EQ(best_target().has(kVnni), __builtin_cpu_supports("avx512vnni") != 0);
}
#endif

TEST(Target, HalidesDescriptionOfAnOlderCpuChoosesItsCode) {
    if (best_target().backend < Backend::Sse4) GTEST_SKIP() << "This CPU has no SSE4.1.";
    const ScopedVariable empty("MH_TARGET", "");
    EXPECT_EQ(mh::Target("x86-64-linux-sse41").resolved().backend, Backend::Sse4);
    EXPECT_EQ(mh::Target("x86-64-linux-sse41-avx2").resolved().backend, std::min(best_target().backend, Backend::Avx2));
    EXPECT_TRUE(mh::Target("sse4").has_feature(mh::Target::SSE41));
    EXPECT_FALSE(mh::Target("sse4").features_any_of({mh::Target::AVX, mh::Target::FMA}));
}

TEST(Target, OptionalInstructionsCanBeMaskedOffOrTheCpuIsBlamed) {
    if (best_target().backend == Backend::Avx512) {
        EXPECT_EQ(parse_target("avx512-no_vbmi-no_vnni"), (Target{Backend::Avx512, 0}));
        EXPECT_EQ(parse_target("avx2"), (Target{Backend::Avx2, 0}));
    } else {
        EXPECT_THAT([] { parse_target("avx512"); }, ThrowsMessage<Error>(HasSubstr("this CPU cannot run")));
    }
}

TEST(Target, AnUnknownWordIsNamedWithTheKnownOnes) {
    EXPECT_THAT([] { parse_target("avx1024"); },
                ThrowsMessage<Error>(AllOf(HasSubstr("unknown target 'avx1024'"), HasSubstr("avx512, avx2"))));
    EXPECT_THAT([] { parse_target("interpreter-fast"); },
                ThrowsMessage<Error>(AllOf(HasSubstr("modifier 'fast'"), HasSubstr("no_vbmi"))));
    EXPECT_THROW(parse_target(""), Error);
    EXPECT_THROW(parse_target("interpreter-"), Error);
}

TEST(Target, TheEnvironmentChoosesTheDefault) {
    const ScopedVariable empty("MH_TARGET", "");
    EXPECT_EQ(default_target(), best_target());
    const ScopedVariable known("MH_TARGET", "interpreter");
    EXPECT_EQ(default_target().backend, Backend::Interpreter);
    const ScopedVariable unknown("MH_TARGET", "gpu9");
    EXPECT_THAT(default_target, ThrowsMessage<Error>(HasSubstr("'gpu9' in MH_TARGET")));
}

class Cgroups : public testing::Test {
protected:
    void SetUp() override { ASSERT_NE(mkdtemp(mount.data()), nullptr); }
    void TearDown() override { std::filesystem::remove_all(mount); }

    void write(const std::string& name, const char* text) const {
        const std::filesystem::path path = mount + name;
        std::filesystem::create_directories(path.parent_path());
        std::ofstream(path) << text;
    }

    std::string mount = testing::TempDir() + "cgroupXXXXXX";
};

TEST_F(Cgroups, TheTightestAncestorCountsRoundedUp) {
    write("/cpu.max", "max 100000\n");
    write("/pod/cpu.max", "250000 100000\n");
    write("/pod/app/cpu.max", "800000 100000\n");
    EXPECT_EQ(cgroup_cpu_limit("0::/pod/app\n", mount), 3);
    EXPECT_EQ(cgroup_cpu_limit("0::/\n", mount), 0);
}

TEST_F(Cgroups, VersionOneIsReadForTheCpuControllerAlone) {
    write("/cpu/job/cpu.cfs_quota_us", "50000\n");
    write("/cpu/job/cpu.cfs_period_us", "100000\n");
    write("/cpu/cpu.cfs_quota_us", "-1\n");
    write("/cpu/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(cgroup_cpu_limit("5:memory:/other\n4:cpu,cpuacct:/job\n", mount), 1);
    EXPECT_EQ(cgroup_cpu_limit("3:cpuset:/job\nnonsense", mount), 0);
}

}  // namespace
}  // namespace mh::runtime
