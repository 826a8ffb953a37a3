#include <filesystem>

#include "cli/tests/cli_fixture.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Tuning : public Cli {
 protected:
  std::string file(const std::string& name) { return "'" + folder_.path(name) + "'"; }
  std::string written(const std::string& name, const std::string& text) {
    std::ofstream(folder_.path(name)) << text;
    return file(name);
  }

  static std::string forcing(const json& range) {
    std::string options =
        fmt::format("--algo {} --proto {}", range["algo"].get<std::string>(), range["proto"].get<std::string>());
    for (const char* key : {"channels", "chunk"}) {
      if (range[key] != 0) options += fmt::format(" --{} {}", key, range[key].dump());
    }
    return options;
  }

  std::vector<double> times(const std::string& arguments) {
    std::vector<double> found;
    const json document = json_of("sim " + arguments);
    for (const json& result : document["results"]) found.push_back(result["time_us"]);
    return found;
  }

  static json range_at(const json& tuned, std::uint64_t size) {
    for (const json& range : tuned["ranges"]) {
      if (range["from"] <= size && size <= range["to"]) return range;
    }
    return {};
  }

  /// Each of `runs` has the cells for `titles`, and is repeated at 1, 2 and 4 KiB.
  std::string results_of(const std::string& titles, const std::vector<std::string>& runs) {
    std::string text = "collective,bytes,algo,proto,time_us," + titles + "\n";
    for (const int size : {1024, 2048, 4096}) {
      for (const std::string& run : runs) text += fmt::format("all_reduce,{},{}\n", size, run);
    }
    return " --results " + written("results.csv", text);
  }

  static std::string typed_for_the_host(const std::string& ranges) {
    return "schema: 1\nlibrary: tutti\nsystem: {device: host}\njobs:\n  - ranks: 2\n    collectives:\n      "
           "all_reduce:\n" +
           ranges;
  }
};

TEST_F(Tuning, EachThresholdIsTheFirstByteAtWhichTheNextChoiceIsFaster) {
  for (const std::string job : {"hgx-h100 --gpus 4 --library tutti --collective all_gather",
                                "hgx-a100 --nodes 2 --library nccl --collective all_reduce"}) {
    const json ranges = json_of("tune -b 4K -e 64M " + job)["ranges"];
    ASSERT_GE(ranges.size(), 3);
    EXPECT_EQ(ranges.front()["from"], 4096);
    EXPECT_EQ(ranges.back()["to"], 64 << 20);
    for (std::size_t i = 1; i < ranges.size(); ++i) {
      const auto from = ranges[i]["from"].get<std::uint64_t>();
      EXPECT_EQ(ranges[i - 1]["to"], from - 1);
      const std::string sizes = fmt::format("{} --sizes {},{} ", job, from - 1, from);
      const std::vector<double> earlier = times(sizes + forcing(ranges[i - 1]));
      const std::vector<double> later = times(sizes + forcing(ranges[i]));
      EXPECT_LE(earlier[0], later[0]) << ranges[i];
      EXPECT_LT(later[1], earlier[1]) << ranges[i];
      EXPECT_NE(ranges[i]["reason"], "");
    }
  }
}

TEST_F(Tuning, NoForcedChoiceBeatsTheTableAndItsFiguresAreTheSimulators) {
  const std::string job = "hgx-h100 --nodes 2 --collective all_reduce --library nccl ";
  const json tuned = json_of("tune -b 1K -e 256M " + job);
  const std::vector<std::uint64_t> sizes = {5'000, 300'000, 7'000'000, 90'000'000};
  const std::string list = "--sizes 5000,300000,7000000,90000000 ";
  std::vector<double> chosen;
  for (const std::uint64_t size : sizes)
    chosen.push_back(times(fmt::format("{}--sizes {} {}", job, size, forcing(range_at(tuned, size))))[0]);
  for (const char* algorithm : {"ring", "tree"}) {
    for (const char* protocol : {"ll", "ll128", "simple"}) {
      const std::vector<double> forced = times(fmt::format("{}{}--algo {} --proto {}", job, list, algorithm, protocol));
      for (std::size_t i = 0; i < sizes.size(); ++i)
        EXPECT_LT(chosen[i], 1.03 * forced[i]) << algorithm << protocol << i;
    }
  }
  const json range = range_at(tuned, 7'000'000);
  const std::string middle = fmt::format("{}--sizes {} ", job, range["at"].dump());
  EXPECT_DOUBLE_EQ(range["time_us"], times(middle + forcing(range))[0]);
  EXPECT_NEAR(range["gain"], times(middle)[0] / range["time_us"].get<double>() - 1, 1e-9);
}

TEST_F(Tuning, BroadcastOnALargeDomainLeavesLlLongBeforeNcclDoes) {
  const std::string rack = "gb200-nvl72 --set nccl.version=2.27 --collective broadcast ";
  const auto usual_at_4m = [&](int gpus) {
    return json_of(fmt::format("sim {} --gpus {} --sizes 4M", rack, gpus))["results"][0];
  };
  EXPECT_NE(usual_at_4m(16)["proto"], "ll");
  EXPECT_EQ(usual_at_4m(32)["proto"], "ll");
  const json tuned = json_of("tune --library nccl --gpus 32 " + rack);
  EXPECT_EQ(range_at(tuned, 1024)["proto"], "ll");
  for (const int size : {256 << 10, 4 << 20, 16 << 20}) EXPECT_NE(range_at(tuned, size)["proto"], "ll");
  const std::string middling = rack + "--gpus 32 --sizes 256K ";
  EXPECT_LT(1.5 * times(middling + forcing(range_at(tuned, 256 << 10)))[0], times(middling)[0]);
}

TEST_F(Tuning, ThreePartitionsWithoutNvlsGetATreeWhereNcclTakesARing) {
  const std::string job = "examples/three-partitions.yaml ";
  const json usual = json_of("sim --sizes 16G " + job)["results"][0];
  EXPECT_EQ(usual["algo"], "ring");
  const json range =
      range_at(json_of("tune --library nccl --collective all_reduce -b 4G " + job), std::uint64_t{16} << 30);
  EXPECT_EQ(range["algo"], "tree");
  EXPECT_NEAR(usual["time_us"].get<double>() / times(job + "--sizes 16G " + forcing(range))[0], 486.0 / 394, 0.1);
}

TEST_F(Tuning, AThresholdIsFlaggedOnlyWhereAValuesErrorMovesIt) {
  const auto flags = [&](const std::string& error) {
    const std::string topology =
        written("system.yaml", fmt::format("schema: 1\nextends: hgx-h100\n"
                                           "nccl.simple.piece_latency: {{value: 5.4 us, origin: fitted, error: {}}}\n",
                                           error));
    return json_of("tune --library nccl --gpus 2 --collective all_gather -b 256K -e 256M " + topology)["ranges"].dump();
  };
  EXPECT_THAT(flags("100%"), HasSubstr("most of all with nccl.simple.piece_latency"));
  EXPECT_THAT(flags("1%"), testing::Not(HasSubstr("piece_latency")));
}

TEST_F(Tuning, RulesInNvidiasCsvAreJudgedAndCorrectedInSimulation) {
  const std::string system = " --topology hgx-h100 --gpus 8 -b 1M -e 256M ";
  const Run bad = tutti("check " + written("bad.conf", "allreduce,1048576,268435456,ring,ll,-1,-1,-1\n") + system +
                        "-o " + file("better.conf"));
  EXPECT_EQ(bad.status, 1) << bad.err;
  EXPECT_THAT(bad.out, HasSubstr("MISS"));
  EXPECT_EQ(json_of("check " + file("better.conf") + system)["summary"]["misses"], 0);

  ASSERT_EQ(tutti("tune hgx-h100 --library nccl --collective broadcast -b 1M -e 256M --csv " + file("own.csv") +
                  " --report " + file("page.html"))
                .status,
            0);
  EXPECT_THAT(contents("own.csv"), HasSubstr("broadcast,1048576,"));
  EXPECT_THAT(contents("page.html"), HasSubstr("<svg"));
  EXPECT_EQ(json_of("check " + file("own.csv") + system)["summary"]["misses"], 0);
}

TEST_F(Tuning, ForcedRunsOfNcclTestsShowAMisplacedThreshold) {
  // The two lines cross at 1 MB.
  const auto log_of = [&](const std::string& protocol, double latency, double bytes_in_a_us) {
    std::string text = fmt::format(
        "host:1:1 [0] NCCL INFO NCCL_ALGO set by environment to ring\n"
        "host:1:1 [0] NCCL INFO NCCL_PROTO set by environment to {}\n"
        "# Collective test starting: all_reduce_perf\n# Using devices\n",
        protocol);
    for (int rank = 0; rank < 2; ++rank)
      text += fmt::format("#  Rank  {0} Group  0 Pid  1 on  host device  {0} [0000:0{0}:00] NVIDIA H100\n", rank);
    text += "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n";
    for (int size = 16 << 10; size <= 64 << 20; size *= 2) {
      const double time = latency + size / bytes_in_a_us;
      text += fmt::format("{0} {1} float sum -1 {2:.2f} {3:.2f} {3:.2f} 0 {2:.2f} {3:.2f} {3:.2f} 0\n", size, size / 4,
                          time, size / time / 1e3);
    }
    return written(protocol + ".txt", text) + " ";
  };
  const std::string results = " --results " + log_of("ll", 10, 50'000) + log_of("simple", 25, 200'000);
  const auto table_with = [&](int threshold) {
    return written("rules.csv",
                   fmt::format("allreduce,0,{},ring,ll,-1,-1,-1\nallreduce,{},1073741824,ring,simple,-1,-1,-1\n",
                               threshold - 1, threshold));
  };
  const json right = json_of("check " + table_with(1'000'000) + results);
  EXPECT_EQ(right["crossovers"][0]["verdict"], "holds");
  EXPECT_NEAR(right["crossovers"][0]["measured_bytes"].get<double>(), 1e6, 2e4);

  const Run wrong = tutti("check " + table_with(16 << 20) + " --format json -o " + file("fixed.yaml") + results);
  EXPECT_EQ(wrong.status, 1) << wrong.err;
  const json report = json::parse(wrong.out);
  EXPECT_EQ(report["crossovers"][0]["verdict"], "moved");
  EXPECT_EQ(report["summary"]["misses"], 3);
  EXPECT_NEAR(report["summary"]["worst_regret"], (10 + (8 << 20) / 50e3) / (25 + (8 << 20) / 200e3) - 1, 1e-3);
  EXPECT_EQ(json_of("check " + file("fixed.yaml") + results)["summary"]["worst_regret"], 0);
  expect_refusal("check " + file("rules.csv") + " --results " + file("ll.txt"), "nothing was checked");
}

TEST_F(Tuning, ACorrectionPassesTheSimulationThatMadeIt) {
  const std::string system = " --topology hgx-h100 --nodes 2 -b 16K -e 16M ";
  EXPECT_EQ(
      tutti("check " + written("any.csv", "allreduce,0,-1,tree,simple,0,-1,-1\n") + system + "-o " + file("better.csv"))
          .status,
      1);
  EXPECT_THAT(contents("better.csv"), HasSubstr("allreduce,0,16383,tree,simple,0,2,16"));
  EXPECT_EQ(json_of("check " + file("better.csv") + system)["summary"]["misses"], 0);
}

TEST_F(Tuning, ACorrectionIsForTheSystemThatWasSimulated) {
  ASSERT_EQ(
      tutti("tune hgx-h100 --library nccl --collective broadcast,reduce --root 3 -e 1K -o " + file("old.yaml")).status,
      0);
  const Run run = tutti("check --topology hgx-a100 --collective reduce -e 1K --format json " + file("old.yaml") +
                        " -o " + file("new.yaml"));
  EXPECT_EQ(json::parse(run.out)["root"], 3);
  const std::string table = contents("new.yaml");
  EXPECT_THAT(table, testing::AllOf(HasSubstr("topology: hgx-a100"), HasSubstr("root: 3")));
  EXPECT_THAT(table.substr(table.find("curves:")), testing::Not(HasSubstr("broadcast")));
  EXPECT_THAT(tutti("tune hgx-h100 --library nccl --collective reduce --root 3 -e 1K --commands").out,
              HasSubstr("--root 3"));
}

TEST_F(Tuning, EachRuleIsSimulatedInItsOwnDomainsOrNoted) {
  const std::string rule = "allreduce,0,-1,ring,ll,0,";
  const Run run = tutti("check --topology hgx-h100 -e 64 " +
                        written("rules.csv", rule + "4,8\n" + rule + "2,-1\n" + rule + "1,16\n" + rule + "-1,-1\n"));
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("8 ranks on 4 nodes"), HasSubstr("16 ranks on 2 nodes")));
  EXPECT_THAT(run.err, testing::AllOf(HasSubstr("left out 16 ranks in 1 NVLink domain"),
                                      HasSubstr("rules for any ranks are judged only")));
}

TEST_F(Tuning, ResultsGetTheirDomainsFromTheTable) {
  const std::string results = results_of("nodes,gpus", {"ring,ll,50,4,16", "tree,ll,20,4,16"});
  const std::string one_domain = "allreduce,0,4096,ring,ll,0,1,16\n";
  EXPECT_EQ(tutti("check " + written("one.csv", one_domain) + " -o " + file("better.csv") + results).status, 1);
  EXPECT_THAT(contents("better.csv"), testing::EndsWith("ranks\nallreduce,0,4096,tree,ll,0,1,16\n"));

  const std::string both = "check " + written("both.csv", "allreduce,0,4096,tree,ll,0,4,16\n" + one_domain);
  expect_refusal(both + results, "give --nodes-per-domain");
  EXPECT_EQ(tutti(both + " --nodes-per-domain 1" + results).status, 0);
  EXPECT_EQ(tutti(both + " --nodes-per-domain 18" + results).status, 1);
}

TEST_F(Tuning, RunsOfAnotherKindAreNoRepeats) {
  std::vector<std::string> runs = {"ring,ll,20,8,false,sum", "tree,ll,25,8,false,sum", "ring,ll,30,8,true,sum"};
  runs.insert(runs.end(), 2, "tree,ll,12,8,false,max");
  runs.insert(runs.end(), 4, "tree,ll,12,8,true,sum");
  const std::string results = results_of("gpus,graph,op", runs);
  const std::string table = "library: nccl\njobs: [{collectives: {all_reduce: [{algo: ring, proto: ll}]}}]\n";
  const Run plain = tutti("check " + written("plain.yaml", table + "calls: {op: sum, graph: false}") + results);
  EXPECT_EQ(plain.status, 0);
  EXPECT_THAT(plain.err, testing::AllOf(HasSubstr("left out: graph replays"), HasSubstr("left out: runs with max")));
  const Run any = tutti("check " + written("any.yaml", table) + " -o " + file("better.yaml") + results);
  EXPECT_EQ(any.status, 1);
  EXPECT_THAT(any.err, HasSubstr("left out: plain calls"));
  EXPECT_THAT(contents("better.yaml"), HasSubstr("graph: true"));
}

TEST_F(Tuning, ResultsAndTablesNameAlgorithmsAlike) {
  const std::string results =
      results_of("gpus", {"CollnetDirect,simple,20,16", "ring,simple,50,16", "sharp,simple,9,16"});
  const Run run = tutti("check " + written("ring.csv", "allreduce,0,4096,ring,simple,0,2,16\n") + " -o " +
                        file("better.csv") + results);
  EXPECT_THAT(run.err, HasSubstr("left out: runs of 'sharp'"));
  EXPECT_THAT(contents("better.csv"), HasSubstr(",collnet_direct,simple,"));
  EXPECT_EQ(json_of("check " + file("better.csv") + results)["summary"]["sizes"], 3);
}

TEST_F(Tuning, WhereTheDefaultWinsEverywhereTheCorrectionChangesNothing) {
  const std::string results = results_of("nodes,gpus", {"ring,ll,50,2,16", "auto,auto,20,2,16"});
  const std::string rules = written("rules.csv", "allreduce,0,4096,ring,ll,0,-1,-1\n");
  for (const char* name : {"better.csv", "better.yaml"}) {
    const Run run = tutti(fmt::format("check {} -o {}{}", rules, written(name, "stale"), results));
    EXPECT_THAT(run.err, HasSubstr("from 0 B to 4 KiB, so the rule for any ranks loses those sizes"));
  }
  EXPECT_THAT(contents("better.csv"), testing::EndsWith("\nallreduce,0,0,ring,simple,0,1,1\n"));
  EXPECT_EQ(json_of("check " + file("better.yaml") + results)["summary"]["worst_regret"], 0);
}

TEST_F(Tuning, WhatIsNotJudgedHasACause) {
  const std::string check = "check " + written("rules.csv", "allreduce,0,2048,ring,ll,0,-1,-1\n");
  expect_refusal(check + results_of("gpus", {"tree,ll,20,8"}),
                 "2 of 3 sizes of all_reduce with 8 ranks, without a run of the table's");
  expect_refusal(check + results_of("gpus", {"auto,auto,20,8"}), "no run forces a choice");
  expect_refusal(check + results_of("gpus,forced", {"ring,ll,20,8,false"}), "no run forces a choice");
  expect_refusal(check + " -b 1M -e 1K", "-b, 1 MiB, is larger than -e, 1 KiB");
  expect_refusal(check + " --collective reduce", "the table has no ranges for reduce");
}

TEST_F(Tuning, BenchSaysWhetherItsChoiceWasForced) {
  const std::string bench = "bench --backend host --ranks 2 -n 1 -w 0 --batches 1 --sizes 2K ";
  EXPECT_EQ(json_of(bench)["forced"], false);
  EXPECT_EQ(json_of(bench + "--algo ring")["forced"], true);
  const std::string table = written("table.yaml", typed_for_the_host("        - {algo: ring, proto: simple}\n"));
  expect_refusal("check " + table + " --results " + written("usual.txt", tutti(bench).out), "no run forces a choice");
  const ScopedVariable algorithm("NCCL_ALGO", "ring");
  EXPECT_EQ(json_of(bench)["forced"], true);
}

// Times on a shared machine prove nothing, so statuses that depend on them may be 0 or 1.
TEST_F(Tuning, TheWholeLoopRunsOnTheHost) {
  const auto expect_to_run = [&](const std::string& arguments) {
    Run run = tutti(arguments);
    EXPECT_LE(run.status, 1) << arguments << run.err;
    return run.out;
  };
  expect_to_run("topo detect --backend host -o " + file("host.yaml"));
  const std::string bench = "bench --backend host --ranks 2 -n 20 --batches 3 --format json ";
  const std::string measured = written("bench.json", expect_to_run(bench + "--contenders -b 64 -e 256K -f 8"));
  expect_to_run("calibrate " + file("host.yaml") + " " + measured + " -o " + file("fitted.yaml"));
  EXPECT_THAT(contents("fitted.yaml"), HasSubstr("origin: fitted, error: "));
  const json tuned =
      json_of("tune --ranks 2 --collective all_reduce -e 256K " + file("fitted.yaml") + " -o " + file("table.yaml"));

  const json checked = json::parse(
      expect_to_run("check --repeats 1 --format json " + file("table.yaml") + " -o " + file("corrected.yaml")));
  EXPECT_GE(checked["summary"]["sizes"], 10);
  EXPECT_GT(checked["summary"]["predictions"], checked["summary"]["sizes"]);
  EXPECT_EQ(checked["crossovers"].size(), tuned["ranges"].size() - 1);
  EXPECT_THAT(contents("corrected.yaml"), HasSubstr("basis: measured"));
  expect_to_run("validate " + written("checked.json", checked.dump()) + " --topology " + file("fitted.yaml"));

  const ScopedVariable table("TUTTI_TUNING_FILE", folder_.path("table.yaml"));
  const json followed = json::parse(expect_to_run(bench + "-b 16 -e 256K -f 4"));
  for (const json& result : followed["results"]) EXPECT_EQ(forcing(result), forcing(range_at(tuned, result["bytes"])));
}

TEST_F(Tuning, ItsOwnScriptGathersWhatACheckNeeds) {
  const Run tuned =
      tutti("tune parts/host --ranks 2 --collective all_gather -b 2K -e 16K --commands -o " + file("table.yaml"));
  written("gather.sh", tuned.out);
  ASSERT_EQ(std::system(fmt::format("cd {} && REPEATS=1 TUTTI='{}' sh -e gather.sh", file(""), TUTTI_PROGRAM).c_str()),
            0);
  const Run run = tutti("check --format json " + file("table.yaml") + " --results " + file("results"));
  ASSERT_LE(run.status, 1) << run.err;
  const json summary = json::parse(run.out)["summary"];
  EXPECT_GE(summary["sizes"], 3);
  EXPECT_TRUE(summary["mean_gain"].is_number());

  EXPECT_THAT(tutti("tune hgx-h100 --nodes 2 --library nccl --collective all_reduce -b 1G --commands").out,
              testing::ContainsRegex("launch 16 2 env .* NCCL_ALGO=nvlstree NCCL_PROTO=simple .*all_reduce_perf"));
}

TEST_F(Tuning, TheRuntimeLogsWhyItChose) {
  written("table.yaml", typed_for_the_host("        - {from: 1K, to: 2K, algo: ring, proto: simple, chunk: 512}\n"
                                           "        - {from: 4K, to: 4K, algo: nvls, proto: simple}\n"));
  const ScopedVariable table("TUTTI_TUNING_FILE", folder_.path("table.yaml"));
  const ScopedVariable level("NCCL_DEBUG", "INFO");
  const ScopedVariable subsystem("NCCL_DEBUG_SUBSYS", "TUNING");
  const std::string bench = "bench --backend host -n 1 -w 0 --batches 1 --sizes 2K,4K,8K --ranks ";
  const Run run = tutti(bench + "2");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(
      run.out,
      HasSubstr(
          "2048 bytes runs as ring with simple on 1 channels in chunks of 512 B: the table's range from 1024 to 2048"));
  EXPECT_THAT(run.out, HasSubstr("has nvls simple, but it cannot run this call here"));
  EXPECT_THAT(run.out, testing::ContainsRegex("8192 bytes runs as [^\n]*outside the table's ranges"));
  EXPECT_THAT(tutti(bench + "2 --algo tree").out, testing::ContainsRegex("2048 bytes runs as tree [^\n]*: forced"));
  const Run other = tutti(bench + "3");
  EXPECT_THAT(other.out + other.err, HasSubstr("has no job of 3 ranks on 1 node"));
}

TEST_F(Tuning, BadInputIsRefusedBeforeAnyWork) {
  const std::string table =
      written("table.yaml", typed_for_the_host("        - {from: 0, to: 1M, algo: ring, proto: simple}\n"));
  expect_refusal("tune hgx-h100 --gpus 1", "nothing to tune");
  expect_refusal("tune hgx-h100 -b 1M -e 1K", "must rise");
  expect_refusal("tune hgx-h100 --library nccl --collective all_to_all", "sends and receives");
  expect_refusal("tune hgx-h100 --nodes 2 --proto ll --collective reduce", "cannot run over the network");
  expect_refusal("tune hgx-h100 -o /no/such/folder/table.yaml", "no such folder");
  expect_refusal("tune hgx-h100 -o " + file("a") + " --report " + file("a"), "two outputs");
  expect_refusal("tune hgx-h100 -o " + file("rules.csv"), "--library nccl");
  expect_refusal("tune hgx-h100 --library nccl --csv " + file("rules.txt"), "must end in .csv or .conf");
  expect_refusal("check " + written("typo.yaml", typed_for_the_host("        - {algo: rign, proto: ll}\n")),
                 "unknown algorithm 'rign'");
  expect_refusal("diff " + written("SYSTEM.YAML", "extends: hgx-h100\n"), "is a topology");
  expect_refusal("tune hgx-h100 --ranks 9", "use --gpus");
  expect_refusal("check " + table + " -o " + table, "is an input");
  expect_refusal("check " + table + " --ranks 3", "no job of 3 ranks");
  expect_refusal("sim hgx-h100 --library tutti --chunk 7", "a chunk of 7 B");
  ASSERT_EQ(tutti("tune hgx-h100 --collective reduce -e 1K -o " + file("gpu.yaml")).status, 0);
  expect_refusal("check --backend host " + file("gpu.yaml"), "its device is 'h100', and this job runs on 'host'");
}

}  // namespace
}  // namespace tutti
