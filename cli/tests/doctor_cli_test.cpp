#include "cli/tests/cli_fixture.hpp"

namespace tutti {
namespace {

/// Rank 1 is silent, and rank 0 has waited for it.
std::string records_after(int seconds) {
  const std::string start =
      R"({"format":"tutti-flight-record","schema":1,"communicator":"00000000000000ab","ranks":2,)";
  return fmt::format(R"({0}"rank":0,"state":"waiting","collectives":4,"waiting":{{"call":3,"seconds":{1}}}}})"
                     R"({0}"rank":1,"host":"a\u001b[2Jb","pid":7,"state":"silent"}})",
                     start, seconds);
}

TEST_F(Cli, DoctorExitsWithOneOnAFinding) {
  const std::string path = folder_.write("hung.json", records_after(30));
  const Run run = tutti("doctor " + path);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, testing::HasSubstr("[hang] Rank 0 waits for 30 s in call 3"));
  EXPECT_THAT(run.out, testing::HasSubstr("rank 1 (a [2Jb, pid 7) did not answer"));
  EXPECT_EQ(run.out.find('\033'), std::string::npos);
  EXPECT_EQ(nlohmann::json::parse(tutti("doctor --format json " + path).out)["findings"][0]["ranks"][0], 1);
  EXPECT_EQ(json_of("doctor " + folder_.write("busy.json", records_after(1)))["verdict"], "too little evidence");
}

TEST_F(Cli, DoctorSaysWhenNoJobRuns) {
  const Run run = tutti(fmt::format("doctor --live --pid {}", getpid()));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, testing::HasSubstr("No job of yours runs"));
}

TEST_F(Cli, DoctorRefusesBadInput) {
  expect_refusal("doctor no-such.log", "cannot read 'no-such.log'");
  expect_refusal("doctor LICENSE", "no lines of NCCL_DEBUG=INFO");
  expect_refusal("doctor LICENSE --format csv", "a table or json");
  expect_refusal("doctor LICENSE -o records", "requires --live");
}

}  // namespace
}  // namespace tutti
