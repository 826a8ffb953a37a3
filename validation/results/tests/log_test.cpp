#include <boost/algorithm/string/case_conv.hpp>

#include "validation/results/tests/fixtures.hpp"

namespace tutti::results {
namespace {

using Logs = ResultFiles;

const std::string devices = R"(# Using devices
#  Rank  0 Group  0 Pid 11 on 7fa device  0 [0000:19:00] NVIDIA H100
#  Rank  1 Group  0 Pid 12 on 7fa device  1 [0000:2d:00] NVIDIA H100
#  Rank  2 Group  0 Pid 11 on elm device  0 [0000:19:00] NVIDIA H100
#  Rank  3 Group  0 Pid 12 on elm device  1 [0000:2d:00] NVIDIA H100
)";
const std::string titles = "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
const std::string rows = R"(      0       0  float  sum  -1   1.00    0.00    0.00  0   1.00    0.00    0.00  0
   1000     250  float  sum  -1  12.50    0.08    0.12  0  10.00    0.10    0.15  0
8000000 2000000  float  sum  -1  80.00  100.00  150.00  0  64.00  125.00  187.50  0
)";
const std::string footer = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 75.1\n";
const std::string output = R"(# nccl-tests version 2.17.8 nccl-headers=22803 nccl-library=22902
# Collective test starting: all_reduce_perf
# nThread 1 nGpus 1 minBytes 0 maxBytes 8000000 step: 2(factor) validation: 1 graph: 0
)" + devices + titles + rows +
                           footer;
const auto both_rows = ElementsAre("all_reduce float 1000 B 12.5 us 2/4", "all_reduce float 8000000 B 80 us 2/4");
const std::string gather_row = "8000000 500000 float none -1 80.00 100.00 75.00 N/A 80.00 100.00 75.00 N/A\n";

std::string with_prefix(const std::string& text, const std::string& prefix) {
  return prefix + replaced(text, "\n", "\n" + prefix);
}

TEST_F(Logs, HeaderGivesTheJobAndTheLibrary) {
  EXPECT_THAT(summary(output), both_rows);
  const Measurement measurement = first(output);
  EXPECT_EQ(measurement.library, Library::nccl);
  EXPECT_EQ(measurement.library_version, "2.29.2");
  EXPECT_EQ(measurement.source, "file");
  EXPECT_THAT(measurement.location, testing::EndsWith("/file:11"));
  EXPECT_FALSE(measurement.graph || measurement.shares_gpus);
  EXPECT_TRUE(first(replaced(output, "graph: 0", "graph: 20")).graph);
  EXPECT_EQ(first(replaced(output, "NVIDIA H100", "AMD Instinct MI300X")).library, Library::rccl);
  EXPECT_EQ(first("RCCL version : 2.26.6-HEAD:abc\n" + rows).library_version, "2.26.6");
  EXPECT_EQ(first("NCCL version 2.18.3+cuda12.1\n" + rows).library_version, "2.18.3");
}

TEST_F(Logs, LetterCaseChangesNothing) {
  const std::string text =
      replaced(output, "graph: 0", "graph: 9\nelm:1:1 [0] NCCL INFO NCCL_ALGO set by environment to Tree");
  for (const std::string& typed : {boost::to_upper_copy(text), boost::to_lower_copy(text)}) {
    EXPECT_THAT(summary(typed), both_rows);
    const Measurement row = first(typed);
    EXPECT_EQ(std::tie(row.graph, row.algorithm, row.library_version), std::tuple(true, "tree", "2.29.2"));
  }
}

TEST_F(Logs, RanksShareAGpuOnlyIfItsBusIsTheSameToo) {
  const std::string all_device_0 = replaced(replaced(output, "elm", "7fa"), "device  1", "device  0");
  EXPECT_FALSE(first(all_device_0).shares_gpus);
  EXPECT_TRUE(first(replaced(all_device_0, ":2d:", ":19:")).shares_gpus);
}

TEST_F(Logs, LaunchersPrefixesChangeNothing) {
  const std::string broken = replaced(output, "-1  12.50", "-17fa:11:11 [0] NCCL INFO 8 coll channels\n  12.50");
  for (const char* prefix : {"", "  0: ", "[1,0]<stdout>:", "[default0]:", "[rank0]:", "\033[1;36m0|\033[0m",
                             "2026-01-02T03:04:05.678Z ", "[pod/launcher-0/main] 2026-01-02 03:04:05 "}) {
    EXPECT_THAT(summary(with_prefix(output, prefix)), both_rows) << prefix;
    EXPECT_THAT(summary(with_prefix(broken, prefix)), both_rows) << prefix;
  }
}

TEST_F(Logs, RowsAreRejoinedAroundMessages) {
  for (const char* message :
       {"7fa:11:11 [0] NCCL INFO Launch\nelm:12:12 [1] NCCL INFO Ring 00 : 1 2 3 0\n",
        "[2026-01-02 03:04:05] elm:11:11 [0] NCCL INFO Launch\n", "\nelm:11:11 [0] net.cc:12 NCCL WARN Retry 1 2 3\n\n",
        "oak:1:1 [0] NCCL INFO Launch\n"}) {
    for (const std::string before : {"250  float  sum  -1", "0.12  0", "187.50  0"}) {
      EXPECT_THAT(summary(replaced(output, before, before + message)), both_rows) << before << message;
    }
  }
}

TEST_F(Logs, EveryLayoutGivesTheFirstTime) {
  const std::vector<std::pair<std::string, std::string>> layouts = {
      {"size count type redop time algbw busbw error time algbw busbw error", "sum 123456 0.06 0.09 2e-07 9 1 1 2e-07"},
      {"size count type redop root time algbw busbw #wrong algo proto nchannels",
       "sum -1 123456 0.06 0.09 0 RING LL 8"},
      {"size count type redop root time algbw busbw #wrong time algbw busbw #wrong timestamp",
       "sum -1 1.23456e+05 0.06 0.09 N/A 9 1 1 N/A 2026-01-02 03:04:05"},
      {"size count type redop root time algbw busbw #wrong i_min i_max i_p99 i_cv% time algbw busbw #wrong i_min i_max "
       "i_p99 i_cv%",
       "sum -1 123456 0.06 0.09 0 5 6 7 8 9 1 1 0 5 6 7 8"},
      {"bytes N type op time algbw busbw res time algbw busbw res", "sum 123.456 0.06 0.09 0e+00 9 1 1 0e+00"},
      {"", "sum 123456 0.06 0.09 2e-07 9 1 1 2e-07"}};
  for (const auto& [columns, row] : layouts) {
    const Results results = read(fmt::format("# {}\n8000000 2000000 float {}", columns, row), "allreduce.txt");
    EXPECT_THAT(summary_of(results), ElementsAre("all_reduce float 8000000 B 123456 us 0/0")) << columns;
    EXPECT_EQ(results.measurements[0].algorithm, "");
  }
  EXPECT_THAT(read("#     in-place\n" + rows).notes, ElementsAre(HasSubstr("in-place ones stand in")));
}

TEST_F(Logs, ColumnsTellTheCollectiveAndTheRanks) {
  EXPECT_THAT(summary(rows).back(), "all_reduce float 8000000 B 80 us 0/4");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"500000 float sum -1 80.00 100.00 75.00 0 80.00 100.00 75.00 0", "reduce_scatter float 8000000 B 80 us 0/4"},
      {"500000 float none -1 80.00 100.00 75.00 0 80.00 100.00 75.00 0", "all_gather float 8000000 B 80 us 0/4"},
      {"500000 float none -1 80.00 100.00 75.00 0 80.00 100.00 75.00 N/A", "all_to_all float 8000000 B 80 us 0/4"},
      {"4000000 half none 1 80.00 100.00 100.00 0 80.00 100.00 100.00 0", "broadcast half 8000000 B 80 us 0/0"},
      {"2000000 float max 0 80.00 100.00 100.00 0 80.00 100.00 100.00 0", "reduce float 8000000 B 80 us 0/0"},
      {"2000000 float sum -1 80.00 100.00 100.00 0 80.00 100.00 100.00 N/A", "sendrecv float 8000000 B 80 us 0/0"},
      {"2000000 float sum -1 80.00 100.00 199.61 0 80.00 100.00 199.61 0", "all_reduce float 8000000 B 80 us 0/0"}};
  for (const auto& [row, expected] : cases) EXPECT_THAT(summary("8000000 " + row), ElementsAre(expected));
}

TEST_F(Logs, NamesSettleWhatColumnsCannot) {
  expect_refusal(gather_row,
                 "file:1: cannot tell which collective this is (all_gather or all_to_all); rename the file");
  EXPECT_THAT(summary(gather_row, "AllToAll_v2.log"), ElementsAre(HasSubstr("all_to_all")));
  EXPECT_THAT(summary("+ srun build/all_gather_perf -b 8\n" + gather_row, "alltoall"),
              ElementsAre(HasSubstr("all_gather")));
  const Results misnamed = read(rows, "broadcast.txt");
  EXPECT_EQ(misnamed.measurements[0].call.collective, Collective::all_reduce);
  EXPECT_THAT(misnamed.notes, ElementsAre(HasSubstr("not those of broadcast")));
}

TEST_F(Logs, EachTestInAFileHasItsOwnHeader) {
  const std::string forced = replaced(output, titles,
                                      "elm:1:1 [0] NCCL INFO NCCL_ALGO set by environment to NVLSTree\n" + titles +
                                          "elm:1:1 [0] NCCL INFO NCCL_PROTO set by environment to LL128\n");
  const std::string crashed = "# Collective test starting: reduce_perf\n" + devices;
  const Results results =
      read(forced + crashed + replaced(output, footer, "") + "./alltoall_perf\n" + titles + gather_row);
  ASSERT_EQ(results.measurements.size(), 5);
  EXPECT_EQ(results.measurements[0].algorithm, "nvls_tree");
  EXPECT_EQ(results.measurements[0].protocol, Protocol::ll128);
  EXPECT_EQ(results.measurements[2].algorithm, "");
  EXPECT_EQ(summary_of(results)[3], "all_reduce float 8000000 B 80 us 2/4");
  EXPECT_EQ(summary_of(results)[4], "all_to_all float 8000000 B 80 us 0/4");
  EXPECT_THAT(read(replaced(forced, "NVLSTree", "^Ring")).notes, ElementsAre(HasSubstr("NCCL_ALGO is not one plain")));
}

TEST_F(Logs, BareRowsOfSeveralTestsAreToldApart) {
  const std::string broadcast = "4000 1000 float none 0 4.00 1.00 1.00 0 4.00 1.00 1.00 0\n";
  EXPECT_THAT(
      summary(rows + broadcast + "./all_gather_perf\n" + gather_row),
      ElementsAre(HasSubstr("all_reduce"), HasSubstr("all_reduce"), HasSubstr("broadcast"), HasSubstr("all_gather")));
}

TEST_F(Logs, AShortenedListOfRanksLeavesTheNodesUnknown) {
  for (const char* dropped : {"Rank  1", "Rank  3"}) {
    const Results results = read(replaced(output, dropped, "..."));
    EXPECT_EQ(summary_of(results).back(), "all_reduce float 8000000 B 80 us 0/4");
    EXPECT_THAT(results.notes, ElementsAre(HasSubstr("the list of ranks has gaps")));
  }
}

TEST_F(Logs, RowsThatCannotCountAreNoted) {
  const auto expect_note = [&](const std::string& from, const std::string& to, const std::string& note) {
    const Results results = read(replaced(output, from, to));
    EXPECT_EQ(results.measurements.size(), 1) << to;
    EXPECT_THAT(results.notes, ElementsAre(HasSubstr(note)));
  };
  expect_note("187.50  0", "187.50  3", "file:12: left out 1 row with wrong data");
  expect_note("250  float  sum", "250  float  mulsum", "an operator");
  expect_note("250  float", "250  fp4", "a data type");
  expect_note("80.00  100.00  150.00  0  64.00  125.00  187.50  0", "8", "cut short");
  expect_note("-1  80.00", "-1  8\n 0.00", "garbled");
  expect_refusal(replaced(output, "0 OK", "2 FAILED"), "2 rows with wrong data");
  expect_refusal(replaced(output, " time", " cputime"), "(-C 1)");
  expect_refusal(replaced(output, "all_reduce_perf", "alltoallv_perf"), "does not model");
}

TEST_F(Logs, ErrorsNameTheLineAndTheCause) {
  for (const std::string time : {"nan", "inf", "0.00", "-3.0"}) {
    expect_refusal(replaced(output, "12.50", time), "file:11: the time '" + time + "' is not");
  }
  expect_refusal(replaced(output, "3 Group  0", "3 Group  1"), "NCCL_TESTS_SPLIT");
  expect_refusal(replaced(output, "Rank  3", "Rank 99999999999"), "file:8: '99999999999' is not a whole number");
  expect_refusal("Segmentation fault\n", "found no times");
  expect_refusal("", "is empty");
  expect_refusal(std::string("\xff\xfe#\0", 4), "UTF-16");
  expect_refusal(std::string((64 << 20) + 1, '#'), "past the limit of 64 MiB");
}

TEST_F(Logs, BenchTableGivesItsChoiceAndItsGpus) {
  const std::string table = R"(# Measured broadcast with 4 ranks on 1 x NVIDIA H100, at most 32 channels
# Graph replays; the median of 5 batches, each timed by its slowest rank
#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong algo proto ch time ratio
   1000 250 float none 2 12.50 0.08 0.08 0 10.00 0.10 0.10 0 one_shot ll 3 25.00 2.00
)";
  EXPECT_THAT(summary(table), ElementsAre("broadcast float 1000 B 12.5 us 1/4"));
  const Measurement row = first(table);
  EXPECT_EQ(std::tie(row.library, row.algorithm, row.protocol, row.channels, row.call.root, row.graph, row.shares_gpus),
            std::tuple(Library::tutti, "one_shot", Protocol::ll, 3, 2, true, true));
  EXPECT_TRUE(first(replaced(table, "1 x NVIDIA H100", "the host")).shares_gpus);
  EXPECT_FALSE(first(replaced(table, "1 x", "4 x")).shares_gpus);
  EXPECT_EQ(first(replaced(table, "1 x NVIDIA H100", "4 x NVIDIA H100 across 2 nodes")).nodes, 2);
  expect_refusal(replaced(table, "1 x NVIDIA H100", "the host across 2 nodes"), "some ranks, but not all");
  expect_refusal(table.substr(0, table.find(" ll")), "cut short");
  expect_refusal(replaced(table, "1 x", "2 x"), "some ranks, but not all");
}

TEST_F(Logs, InPlaceTimesAndReportedChoicesAreKept) {
  EXPECT_DOUBLE_EQ(Microseconds(first(output).in_place_time.value()).count(), 10);
  const std::string tuning =
      "elm:1:1 [0] NCCL INFO AllGather: 2000000 Bytes -> Algo NVLS_TREE proto LL128 channel{Lo..Hi}={4..11}\n";
  const Measurement logged = read(devices + titles + tuning + gather_row, "all_gather.txt").measurements.at(0);
  EXPECT_EQ(logged.reported_choice, "nvls_tree ll128 8");
  EXPECT_EQ(logged.algorithm, "");
  const Measurement listed = first(
      "# size count type redop root time algbw busbw #wrong algo proto nchannels\n"
      "1000 250 float sum -1 12.50 0.08 0.12 0 RING LL 8\n");
  EXPECT_EQ(listed.reported_choice, "ring ll 8");
  EXPECT_FALSE(listed.in_place_time);
}

TEST_F(Logs, RealOutputIsReadWhole) {
  const std::string samples = shared_ + "samples/nccl_tests/";
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "There are no samples in " << samples;
  for (const auto& file : std::filesystem::directory_iterator(samples)) {
    const Results results = read_results(file.path());
    EXPECT_THAT(results.notes, testing::IsEmpty());
    EXPECT_GE(results.measurements.size(), 29) << file;
    for (const Measurement& each : results.measurements) EXPECT_EQ(each.ranks, 8 * each.nodes) << each.location;
  }
  const Results five = read_results(samples + "v2.17_h100_five_tests.txt");
  EXPECT_EQ(five.measurements.back().call.collective, Collective::sendrecv);
  EXPECT_EQ(read_results(samples + "rccl_mi355x_2node.txt").measurements[0].library, Library::rccl);
}

}  // namespace
}  // namespace tutti::results
