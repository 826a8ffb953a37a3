#include <unistd.h>

#include <list>

#include "algorithms/registry.hpp"
#include "models/tests/scratch_folder.hpp"
#include "models/text_file.hpp"
#include "runtime/allowed_choices.hpp"
#include "runtime/environment.hpp"
#include "runtime/log.hpp"
#include "runtime/name_filter.hpp"
#include "runtime/tests/error_of.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {
namespace {

using namespace testing;
using enum Collective;

class Variables : public Test {
 protected:
  Variables() {
    set("HOME", path(""));
    for (const char* name :
         {"NCCL_CONF_FILE", "NCCL_DEBUG", "NCCL_DEBUG_SUBSYS", "NCCL_DEBUG_FILE", "NCCL_ALGO", "NCCL_PROTO"}) {
      set(name, std::nullopt);
    }
  }
  ~Variables() override {
    while (!variables_.empty()) variables_.pop_back();
    reset_log();
  }

  void set(const char* name, const std::optional<std::string>& value) { variables_.emplace_back(name, value); }
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path(name); }
  void write(const std::string& name, const std::string& text) const { folder_.write(name, text); }

  template <class Body>
  static std::string output_of(Body body) {
    reset_log();
    internal::CaptureStdout();
    body();
    return internal::GetCapturedStdout();
  }
  static void log_some() {
    log(Subsystem::init, "init {}", 1);
    log(Subsystem::coll, "coll {}", 2);
    log_error("trouble");
  }

 private:
  ScratchFolder folder_;
  std::list<ScopedVariable> variables_;
};

TEST_F(Variables, AFileIsReadAsPeopleTypeIt) {
  write(".nccl.conf",
        "\xef\xbb\xbfTEST_A=1\r\n\n  # TEST_B=no\nnonsense\n export  TEST_B = \"two # words\" # why\n"
        "TEST_C==eth0,ib#1\t# exact\nTEST_A=2\nTEST_D=\nTEST_E='5'");
  EXPECT_EQ(environment_count("TEST_A", 0, 9), 1);
  EXPECT_EQ(environment_text("TEST_B"), "two # words");
  EXPECT_EQ(environment_text("TEST_C"), "=eth0,ib#1");
  EXPECT_EQ(environment_text("TEST_D"), std::nullopt);
  EXPECT_EQ(environment_count("TEST_E", 0, 9), 5);
  EXPECT_THAT([] { environment_count("TEST_E", 0, 4); }, ThrowsMessage<InputError>(HasSubstr("TEST_E")));
}

TEST_F(Variables, TheEnvironmentWinsAndANamedFileReplacesTheOneAtHome) {
  write(".nccl.conf", "TEST_A=home\nTEST_B=home\n");
  write("job.conf", "TEST_A=job\n");
  set("NCCL_CONF_FILE", path("job.conf"));
  EXPECT_EQ(environment_text("TEST_A"), "job");
  EXPECT_EQ(environment_text("TEST_B"), std::nullopt);
  set("TEST_A", "environment");
  EXPECT_EQ(environment_text("TEST_A"), "environment");
  set("TEST_A", "");
  EXPECT_EQ(environment_text("TEST_A"), std::nullopt);
  set("NCCL_CONF_FILE", path(""));
  EXPECT_EQ(environment_text("TEST_B"), std::nullopt);
}

TEST_F(Variables, IgnoredOnesAreNamedOnce) {
  write("job.conf", "NCCL_DEBUG=warn\nRCCL_MSCCL_ENABLE=1\n");
  set("NCCL_CONF_FILE", path("job.conf"));
  set("NCCL_BUFFSIZE", "1");
  set("NCCL_MAX_CTAS", "1");
  EXPECT_THAT(
      output_of(report_ignored_variables),
      AllOf(ContainsRegex("Tutti ignores .*NCCL_BUFFSIZE.*RCCL_MSCCL_ENABLE"), Not(HasSubstr("NCCL_MAX_CTAS"))));
  EXPECT_EQ(output_of(report_ignored_variables), "");
}

TEST_F(Variables, TheHostIdReplacesTheMachine) {
  set("NCCL_HOSTID", std::nullopt);
  const std::uint64_t machine = host_identity();
  EXPECT_EQ(host_identity(), machine);
  set("NCCL_HOSTID", "ab");
  const std::uint64_t pretended = host_identity();
  set("NCCL_HOSTID", "ba");
  EXPECT_THAT(host_identity(), AllOf(Ne(machine), Ne(pretended)));
}

TEST_F(Variables, EachLevelLogsMore) {
  EXPECT_EQ(output_of(log_some), "");
  set("NCCL_DEBUG", "version");
  EXPECT_THAT(output_of(log_some), MatchesRegex("NCCL version 2[^\n]*Tutti [^\n]*\n"));
  set("NCCL_DEBUG", "WARN");
  EXPECT_THAT(output_of(log_some), AllOf(HasSubstr(" NCCL WARN trouble\n"), Not(HasSubstr("INFO"))));
  set("NCCL_DEBUG", "INFO");
  set_log_device(3);
  EXPECT_THAT(output_of(log_some), AllOf(HasSubstr(fmt::format(":{}:{} [3] NCCL INFO init 1\n", getpid(), gettid())),
                                         HasSubstr("trouble"), Not(HasSubstr("coll"))));
}

TEST_F(Variables, SubsystemsAreChosenOrExcluded) {
  set("NCCL_DEBUG", "TRACE");
  for (const char* list : {"coll, RAS", "^INIT"}) {
    set("NCCL_DEBUG_SUBSYS", list);
    EXPECT_THAT(output_of(log_some), AllOf(HasSubstr("coll 2"), Not(HasSubstr("init 1")))) << list;
  }
  set("NCCL_DEBUG_SUBSYS", "ALL");
  EXPECT_THAT(output_of(log_some), AllOf(HasSubstr("coll 2"), HasSubstr("init 1")));
}

TEST_F(Variables, TheLogMayGoToAFile) {
  const std::string name = fmt::format("{}.{}.%.%x", cut(host_name(), ".").first, getpid());
  write(name, "an earlier run\n");
  set("NCCL_DEBUG", "INFO");
  set("NCCL_DEBUG_FILE", path("%h.%p.%%.%x"));
  EXPECT_EQ(output_of(log_some), "");
  EXPECT_THAT(read_file(path(name), Bytes{4096}), AllOf(HasSubstr("init 1"), Not(HasSubstr("earlier"))));
  set("NCCL_DEBUG_FILE", path("missing/log"));
  EXPECT_THAT(output_of(log_some), AllOf(HasSubstr("NCCL_DEBUG_FILE: cannot write"), HasSubstr("init 1")));
}

TEST_F(Variables, AFallbackIsReportedOnceEvenWithoutALog) {
  reset_log();
  internal::CaptureStderr();
  warn_once("slow path");
  warn_once("slow path");
  EXPECT_THAT(internal::GetCapturedStderr(), MatchesRegex("[^\n]* NCCL WARN slow path\n"));
}

TEST_F(Variables, AlgorithmsAreListedForEachCollective) {
  set("NCCL_ALGO", "ring,CollnetDirect;AllReduce:NVLSTree, one_shot;broadcast:^Ring;alltoall:bruck");
  const auto allowed = AllowedChoices::from_environment();
  const auto names = [&](Collective collective) {
    std::vector<std::string_view> found;
    for (const Algorithm& algorithm : all_algorithms()) {
      if (allowed.allows(collective, algorithm)) found.push_back(algorithm.name);
    }
    return found;
  };
  EXPECT_THAT(names(all_gather), ElementsAre("ring", "sharp"));
  EXPECT_THAT(names(all_reduce), ElementsAre("one_shot", "nvls_tree"));
  EXPECT_THAT(names(broadcast), AllOf(Contains("tree"), Not(Contains("ring"))));
  EXPECT_THAT(names(all_to_all), ElementsAre("bruck"));
  for (const Collective unnamed : {gather, scatter, sendrecv})
    EXPECT_THAT(names(unnamed), SizeIs(all_algorithms().size()));
}

TEST_F(Variables, TheFingerprintFollowsWhatIsAllowed) {
  const std::uint64_t unrestricted = AllowedChoices::from_environment().fingerprint();
  set("NCCL_PROTO", "^LL128;allreduce:LL128");
  const auto allowed = AllowedChoices::from_environment();
  EXPECT_TRUE(allowed.allows(all_reduce, Protocol::ll128));
  EXPECT_FALSE(allowed.allows(all_reduce, Protocol::ll));
  EXPECT_FALSE(allowed.allows(reduce, Protocol::ll128));
  EXPECT_TRUE(allowed.allows(all_to_all, Protocol::ll128));
  EXPECT_NE(allowed.fingerprint(), unrestricted);
  set("NCCL_PROTO", "simple,ll;all_reduce:^ll,simple;");
  EXPECT_EQ(AllowedChoices::from_environment().fingerprint(), allowed.fingerprint());
}

TEST_F(Variables, ABadListIsInvalidUsage) {
  for (const char* list : {"rign", "allreduse:ring", "ring;tree", "allreduce:", "^"}) {
    set("NCCL_ALGO", list);
    EXPECT_THAT(error_of(AllowedChoices::from_environment),
                is_error(ncclInvalidUsage, fmt::format("NCCL_ALGO={}", list)));
  }
}

TEST(NameLists, HoldPrefixesExclusionsWholeNamesAndPorts) {
  EXPECT_TRUE(NameFilter("").admits("eth0"));
  EXPECT_TRUE(NameFilter("ib, eth").admits("eth0"));
  EXPECT_FALSE(NameFilter("ib,").admits("eth0"));
  EXPECT_FALSE(NameFilter("^docker,eth").admits("eth0"));
  EXPECT_FALSE(NameFilter("=mlx5_1").admits("mlx5_10"));
  EXPECT_TRUE(NameFilter("^=mlx5_1").admits("mlx5_10"));
  EXPECT_TRUE(NameFilter("=mlx5_0:1,mlx5_1:2:0").admits("mlx5_1", 2));
  EXPECT_FALSE(NameFilter("=mlx5_0:1,mlx5_1:2:0").admits("mlx5_1", 1));
  EXPECT_THAT(error_of([] { return NameFilter("mlx5:x"); }), is_error(ncclInvalidUsage, "mlx5:x"));
}

}  // namespace
}  // namespace tutti
