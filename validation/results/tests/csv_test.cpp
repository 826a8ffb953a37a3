#include "validation/results/tests/fixtures.hpp"

namespace tutti::results {
namespace {

using Csv = ResultFiles;

const std::string header = "nodes,gpus_per_node,collective,bytes,time_us\n";
const std::string clean = header + "2,8,all_reduce,1024,12.5\n1,4,all_gather,1048576,1234.5\n";

TEST_F(Csv, EveryColumnIsRead) {
  const std::string titles =
      "topology,nodes,gpus_per_node,collective,dtype,algo,proto,bytes,time_us,library,library_version,source_id\n";
  const Measurement forced = first(titles + "hgx-h100,2,8,all_reduce,bf16,Tree,LL128,8,9,nccl,2.29.2,lab\n");
  EXPECT_EQ(std::tie(forced.topology, forced.call.type, forced.algorithm, forced.protocol, forced.library,
                     forced.library_version, forced.source),
            std::tuple("hgx-h100", DataType::bf16, "tree", Protocol::ll128, Library::nccl, "2.29.2", "lab"));
  const Measurement plain = first(titles + ",2,8,all_reduce,,auto,auto,8,9,,unknown,\n");
  EXPECT_EQ(plain.topology + plain.algorithm + plain.library_version, "");
  EXPECT_FALSE(plain.protocol || plain.library);
  EXPECT_EQ(plain.source, "file");
  EXPECT_THAT(summary("gpus,collective,bytes,time_us\n16,reduce,1K,3"), ElementsAre("reduce float 1024 B 3 us 0/16"));
}

TEST_F(Csv, SpreadsheetsHabitsChangeNothing) {
  const std::string semicolons = replaced(clean, ",", ";");
  for (const std::string& text :
       {clean, "\ufeff" + replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), "Results, \"May\n\n" + clean,
        replaced(clean, "\n", ",,\n,,,\n\n"), replaced(clean, ",", " , "), replaced(clean, ",", "\t"), semicolons,
        replaced(semicolons, ".", ","), replaced(replaced(semicolons, "12.5", "12,5"), "1234.5", "1.234,5"),
        replaced(replaced(clean, "1048576", "\"1,048,576\""), "1234.5", "\"1,234.5\""),
        replaced(clean, "\n1,4", "\n# Later\n" + header + "1,4"),
        std::string(
            "Time (\u00b5s),Bytes,Note,GPUs per node,Nodes,Collective\n12.5,1024,\"a, \"\"b\"\"\nc\",8,2,AllReduce\n"
            "1234.5,1048576,,4,1,all_gather")}) {
    EXPECT_THAT(summary(text),
                ElementsAre("all_reduce float 1024 B 12.5 us 2/16", "all_gather float 1048576 B 1234.5 us 1/4"))
        << text;
  }
}

TEST_F(Csv, DoubtfulNumbersAreRefused) {
  expect_refusal(replaced(header, ",", ";") + "1;8;reduce;8;1.234",
                 "file:2: time_us: '1.234' may have decimals or thousands");
  expect_refusal(header + "1,8,reduce,8,\"1,234\"", "may have decimals or thousands");
  expect_refusal(header + "1,8,reduce,8,12,5", "more cells than the header's 5");
  expect_refusal(header + "1,8,reduce,1.07E+09,12", "rounded by a spreadsheet");
  for (const std::string time : {"nan", "inf", "0", "-1", "1e300", "fast"}) {
    expect_refusal(replaced(clean, "1234.5", time), "file:3: time_us: the time '" + time);
  }
}

TEST_F(Csv, ErrorsNameTheLineAndTheCause) {
  expect_refusal("Title\n" + replaced(clean, "time_us", "time_ms"), "file:2: there is no column 'time_us'");
  expect_refusal(replaced(clean, "nodes", "bytes"), "two columns 'bytes'");
  expect_refusal(replaced(clean, "nodes", "racks"), "needs 'nodes' and 'gpus_per_node', or 'gpus'");
  expect_refusal(clean + "1,8,reduce", "file:4: the row has 3 of the header's 5 cells");
  expect_refusal(clean + "1,8,\"reduce,8,1\n1,8,reduce,8,1\n", "file:4: a quote in this row is never closed");
  expect_refusal(clean + "1,8,reduce,8,", "no value for 'time_us'");
  expect_refusal(clean + "#REF!,8,reduce,8,1", "file:4: nodes: '#REF!'");
  expect_refusal(clean + "1,8,shuffle,8,1", "unknown collective 'shuffle'");
  expect_refusal(clean + "100000,100000,reduce,8,1", "is not a whole number from 1 to 200000");
  expect_refusal("gpus," + header + "12,2,8,reduce,8,1", "do not make 12 GPUs");
  expect_refusal("schema," + header + "2,1,8,reduce,8,1", "reads schema 1, not '2'");
  expect_refusal(header, "found no times");
}

TEST_F(Csv, BenchRowsCarryTheirSetup) {
  const Results results =
      read(R"(collective,bytes,time_us,algo,proto,channels,root,wrong,library,backend,ranks,distinct_gpus,graph
all_reduce,0,0.1,none,none,0,-1,0,tutti,cuda,4,1,true
all_reduce,8,2.125,one_shot,ll,1,-1,0,tutti,cuda,4,1,true
all_reduce,16,3,one_shot,ll,1,-1,5,tutti,cuda,4,1,true
)");
  EXPECT_THAT(summary_of(results), ElementsAre("all_reduce float 8 B 2.125 us 1/4"));
  EXPECT_TRUE(results.measurements[0].graph && results.measurements[0].shares_gpus);
  EXPECT_THAT(results.notes, ElementsAre(HasSubstr("file:4: left out 1 row with wrong data")));
}

TEST_F(Csv, RcclReportIsReadWithOrWithoutItsNodesTitle) {
  const std::string report =
      R"(numCycle,collective,nodes,ranks,ranksPerNode,gpusPerRank,size,type,redop,inplace,time,algbw,busbw,#wrong
0, "ReduceScatter", 1, 2, 2, 8, 1024, "half", "sum", 0, 12.5, 0.08, 0.07, "N/A"
0, "ReduceScatter", 1, 2, 2, 8, 1024, "half", "sum", 1, 10, 0.1, 0.09, "N/A"
)";
  EXPECT_THAT(summary(report), ElementsAre("reduce_scatter half 1024 B 12.5 us 0/16"));
  EXPECT_EQ(summary(replaced(report, "nodes,", "")), summary(report));
}

TEST_F(Csv, PublishedMeasurementsAreReadWhole) {
  if (!std::filesystem::exists(shared_ + "measurements")) GTEST_SKIP() << "There are no measurements in " << shared_;
  for (const char* name : {"measurements/collectives.csv", "measurements/forced.csv"}) {
    std::ifstream file(shared_ + name);
    const auto lines = std::count(std::istreambuf_iterator<char>(file), {}, '\n');
    EXPECT_EQ(read_results(shared_ + name).measurements.size(), lines - 1);
  }
}

}  // namespace
}  // namespace tutti::results
