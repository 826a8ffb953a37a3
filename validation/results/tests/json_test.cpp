#include "validation/results/tests/fixtures.hpp"

namespace tutti::results {
namespace {

using Json = ResultFiles;

const std::string nccl_tests = R"({"version": 1, "args": ["/opt/reduce/broadcast_perf", "-g", "4"],
"env": ["HOME=/root", "NCCL_PROTO=Simple"], "nccl_version": 22809,
"config": {"nthreads": 1, "ngpus": 4, "graph": 2, "devices": [
  {"rank": 0, "group": 0, "hostname": "oak", "device": 0, "device_hex": "19", "device_info": "NVIDIA B200"},
  {"rank": 4, "group": 0, "hostname": "elm", "device": 0, "device_hex": "19", "device_info": "NVIDIA B200"}]},
"results": [
  {"size": 1000, "count": 250, "type": "float", "redop": "none", "root": "     3",
   "out_of_place": {"time": 12.5, "alg_bw": 0.08, "bus_bw": 0.08, "nwrong": 0.0},
   "out_of_place_per_iter": {"times_us": [12.0, 13.0]},
   "in_place": {"time": 10.0, "alg_bw": 0.1, "bus_bw": 0.1, "nwrong": null}}]}
)";

const std::string bench = R"({"schema": 1, "library": "tutti", "backend": "host", "ranks": 2, "graph": false,
"results": [{"collective": "reduce", "bytes": 64, "time_us": 2.5, "algo": "ring", "proto": "simple", "channels": 2,
             "dtype": "half", "op": "max", "root": 1, "wrong": 0, "in_place": {"time_us": 9}}]}
)";

TEST_F(Json, NcclTestsListOneRankOfEachProcess) {
  EXPECT_THAT(summary(nccl_tests), ElementsAre("broadcast float 1000 B 12.5 us 2/8"));
  const Measurement row = first(nccl_tests);
  EXPECT_EQ(std::tie(row.library_version, row.protocol, row.graph, row.call.root),
            std::tuple("2.28.9", Protocol::simple, true, 3));
  EXPECT_THAT(row.location, testing::EndsWith("file:7"));
  expect_refusal(replaced(nccl_tests, "\"nwrong\": null", "\"nwrong\": 2.0"), "with wrong data");
  expect_refusal(replaced(nccl_tests, "\"time\"", "\"cpu_time\""), "(-C 1)");
}

TEST_F(Json, BenchGivesItsChoiceAndMayBeAppendedTo) {
  EXPECT_THAT(summary(bench + bench), ElementsAre("reduce half 64 B 2.5 us 1/2", "reduce half 64 B 2.5 us 1/2"));
  const Measurement row = first(bench);
  EXPECT_EQ(std::tie(row.library, row.algorithm, row.channels, row.call.op, row.shares_gpus),
            std::tuple(Library::tutti, "ring", 2, ReduceOp::max, true));
  EXPECT_FALSE(first(replaced(bench, "\"host\"", "\"cuda\", \"distinct_gpus\": 2")).shares_gpus);
  EXPECT_EQ(first(replaced(bench, "\"host\"", R"("cuda", "nodes": 2, "distinct_gpus": 2)")).nodes, 2);
  expect_refusal(replaced(bench, "\"host\"", R"("host", "nodes": 2)"), "some ranks, but not all");
}

TEST_F(Json, RcclReportIsAListOrALineForEachRecord) {
  const std::string record =
      R"({"numCycle":0, "name":"AlltoAll", "gpus":8, "size":64, "type":"fp8_e4m3", "redop":"none", "inPlace":0, )"
      R"("time":7.5, "wrong":"0"})";
  const std::string in_place = replaced(replaced(record, "Place\":0", "Place\":1"), "7.5", "6.5");
  EXPECT_THAT(summary("[" + record + ",\n" + in_place + "]"), ElementsAre("all_to_all f8e4m3 64 B 7.5 us 1/8"));
  EXPECT_THAT(summary(record + "\n" + in_place), ElementsAre("all_to_all f8e4m3 64 B 7.5 us 1/8"));
  EXPECT_THAT(read(in_place).notes, ElementsAre(HasSubstr("in-place ones stand in")));
}

TEST_F(Json, ErrorsNameTheLineAndTheCause) {
  expect_refusal(nccl_tests.substr(0, nccl_tests.find("\"count\"")), "file:7: not valid JSON");
  expect_refusal(replaced(nccl_tests, "12.5", "\"nan\""), "file:7: the time 'nan'");
  expect_refusal(replaced(bench, "\"schema\": 1", "\"schema\": 2"), "reads schema 1, not '2'");
  expect_refusal(replaced(bench, "\"ranks\": 2", "\"ranks\": 2e9"), "ranks: '2e9' is not a whole number");
  expect_refusal(replaced(bench, "\"root\": 1", "\"root\": 2"), "root 2 is not one of 2 ranks");
  expect_refusal("{\"hidden_size\": 7168}", "not that of nccl-tests");
  expect_refusal(std::string(1'000'000, '['), "nested past the limit of 16");
}

}  // namespace
}  // namespace tutti::results
