#include <cmath>
#include <set>

#include "cli/tests/cli_fixture.hpp"

namespace tutti {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Suites : public Cli {
 protected:
  static std::string command(const std::string& arguments, const std::string& peer = TUTTI_LIBRARY) {
    return fmt::format("bench --backend host -w 1 -n 1 --batches 1 --against '{}' --suite {}", peer, arguments);
  }

  static json figure(const json& report, const std::string& about) {
    for (const json& line : report["summary"]) {
      if (line["about"] == about) return line;
    }
    ADD_FAILURE() << "no figure about " << about;
    return {};
  }
};

TEST_F(Suites, TheGridHasEveryCellAndSumsThemUp) {
  const json report = json_of(command("grid -e 2K"));
  std::set<std::tuple<std::string, int, int>> cells;
  double logarithms = 0;
  double least = HUGE_VAL;
  for (const json& cell : report["results"]) {
    cells.emplace(cell["collective"], cell["ranks"], cell["bytes"]);
    EXPECT_EQ(cell["wrong"], 0);
    EXPECT_DOUBLE_EQ(
        std::round(cell["peer_us"].get<double>() / cell["time_us"].get<double>() / cell["ratio"].get<double>() * 1e6),
        1e6);
    logarithms += std::log(cell["ratio"].get<double>());
    least = std::min(least, cell["ratio"].get<double>());
  }
  EXPECT_EQ(cells.size(), 6U * 3 * 2);
  EXPECT_TRUE(cells.contains({"sendrecv", 8, 2048})) << "a sweep ends with its last size";
  const json all = figure(report, "ratio, all cells");
  EXPECT_NEAR(std::log(all["plain_mean"].get<double>()), logarithms / 36, 1e-9);
  EXPECT_EQ(all["plain_least"], least);
}

TEST_F(Suites, TokensAreTimedAndCheckedInBothLibraries) {
  const std::string run = "bench --backend host -w 1 -n 1 --batches 3 --ranks 3 --hidden 272 --topk 4 --experts 10 ";
  for (const char* options :
       {"--collective dispatch --routing skewed", "--collective combine --dtype bf16 --algo forward"}) {
    const json report = json_of(fmt::format("{} {} --tokens 1,70 --against '{}'", run, options, TUTTI_LIBRARY));
    ASSERT_EQ(report["results"].size(), 2U);
    for (const json& result : report["results"]) {
      const json& peer = result["peer"];
      EXPECT_EQ(result["wrong"], 0);
      EXPECT_EQ(peer["wrong"], 0);
      EXPECT_LE(result["p50_us"], result["p99_us"]);
      EXPECT_EQ(peer["round_trip_us"], std::min(peer["padded"]["round_trip_us"], peer["counted"]["round_trip_us"]));
    }
  }
  const Run faulty =
      tutti(fmt::format("{} --collective dispatch --tokens 8 --against '{}'", run, TUTTI_FAULTY_LIBRARY));
  EXPECT_EQ(faulty.status, 1) << faulty.err;
  EXPECT_THAT(faulty.err, HasSubstr("elements were wrong"));
  expect_refusal(run + "--collective dispatch --tokens 1 --dtype fp4", "not fp4");
  expect_refusal(run + "--collective combine --tokens 1 --offset 1", "--offset does not apply");
}

TEST_F(Suites, TheOthersRunAndAreRight) {
  const json report =
      json_of(command("windows,blocks,group,setup --ranks 2 --collective all_reduce,sendrecv --dtype bf16 --sizes 1K"));
  std::multiset<std::string> cases;
  for (const json& cell : report["results"]) {
    cases.insert(fmt::format("{} {}", cell["suite"].get<std::string>(), cell["case"].get<std::string>()));
    EXPECT_EQ(cell["peer_wrong"], 0) << cell;
  }
  EXPECT_THAT(cases, testing::ElementsAre("blocks half_blocks", "blocks half_blocks", "group group_of_100",
                                          "group group_of_100", "setup first", "setup later", "windows usual",
                                          "windows usual"));
}

TEST_F(Suites, OddCasesAreHeldAgainstAlignedOnes) {
  std::map<std::pair<std::string, int>, json> cells;
  const json report = json_of(command("odd --collective all_gather --sizes 1K"));
  for (const json& cell : report["results"]) cells[{cell["case"], cell["ranks"]}] = cell;
  const auto field = [&](const char* variant, int ranks, const char* name) {
    return cells.at({variant, ranks})[name].get<double>();
  };
  EXPECT_EQ(field("odd_count", 4, "count"), 63);
  EXPECT_EQ(field("offset", 4, "aligned_us"), field("aligned", 4, "time_us"));
  EXPECT_NEAR(field("odd_ranks", 5, "aligned_us"),
              0.75 * field("aligned", 4, "time_us") + 0.25 * field("aligned", 8, "time_us"), 1e-6);
}

TEST_F(Suites, CallsThatMoveNoDataAreTimedToo) {
  const json report = json_of(command("calls --ranks 3 --sizes 10000"));
  std::vector<std::string> families;
  for (const json& cell : report["results"]) {
    families.push_back(cell["case"]);
    EXPECT_GT(cell["ratio"], 0) << cell;
  }
  EXPECT_THAT(families, testing::ElementsAre("queries", "empty_group", "operator", "allocate", "register", "window",
                                             "split", "shrink"));
}

TEST_F(Suites, AWrongResultIsAFinding) {
  const Run run =
      tutti(command("staged --ranks 2 --collective all_reduce --sizes 1M --format csv", TUTTI_FAULTY_LIBRARY));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, testing::StartsWith("suite,case,collective,"));
  EXPECT_THAT(run.out, HasSubstr(",null,0,1,"));
  EXPECT_THAT(run.err, HasSubstr("0 of Tutti's elements were wrong, and 1 of the peer's"));
}

TEST_F(Suites, BadUsageIsRefused) {
  expect_refusal("bench --suite grid", "--against");
  expect_refusal(command("gird"), "grid");
  expect_refusal(command("grid,staged"), "a run of its own");
  expect_refusal(command("grid --graph"), "needs a GPU");
  expect_refusal(command("grid --root 2"), "root 2 is not one of 2 ranks");
}

TEST_F(Suites, APlainRunComparesARingShiftToo) {
  const json report =
      json_of("bench --backend host --ranks 3 -n 1 --collective sendrecv --sizes 4K --against '" TUTTI_LIBRARY "'");
  EXPECT_EQ(report["results"][0]["wrong"], 0);
  EXPECT_TRUE(report["results"][0].contains("peer"));
}

#ifdef TUTTI_MPI_PEER
TEST_F(Suites, MpiIsAPeerUnderMpirun) {
  const std::string launch = fmt::format(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
      "OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_oob_tcp_if_include=lo '{}' -n 3 '{}' {} >'{}'",
      TUTTI_MPIRUN, TUTTI_PROGRAM, command("grid --sizes 1K --format json", TUTTI_MPI_PEER), folder_.path("out"));
  ASSERT_EQ(std::system(launch.c_str()), 0);
  const json cells = json::parse(contents("out"))["results"];
  EXPECT_EQ(cells.size(), 6U);
  for (const json& cell : cells) EXPECT_EQ(cell["peer_wrong"], 0) << cell;
}
#endif

}  // namespace
}  // namespace tutti
