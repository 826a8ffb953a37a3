#include "models/tuning/files.hpp"

#include <gmock/gmock.h>

#include <random>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/tests/refusal_of.hpp"
#include "models/tests/scratch_folder.hpp"

namespace tutti::tuning {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

ReadTable read_text(const std::string& text, const std::string& name = "t.yaml") {
  return read_table(ScratchFolder().write(name, text));
}

std::string refusal(const std::string& text, const std::string& name = "t.yaml") {
  return refusal_of([&] { read_text(text, name); });
}

/// The first range is on line 5.
std::string with_ranges(const std::vector<std::string>& ranges) {
  std::string text = "library: nccl\njobs:\n- collectives:\n    all_reduce:\n";
  for (const std::string& range : ranges) text += "    - {" + range + "}\n";
  return text;
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

class RandomTables {
 public:
  Table next() {
    Table table{any<Library>(),
                {text(), text(), below(9), below(19), flag()},
                static_cast<Basis>(below(3)),
                any<DataType>(),
                any<ReduceOp>(),
                below(3),
                flag(),
                flag(),
                {}};
    for (int job = 1 + below(3); job > 0; --job) {
      table.jobs.push_back({{job * 8, below(3), below(3)}, {}});
      std::vector<Collective> collectives = every<Collective>();
      std::ranges::shuffle(collectives, random_);
      for (int i = below(3); i >= 0; --i) table.jobs.back().sections.push_back(section(collectives.at(i)));
    }
    return table;
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool flag() { return below(2) == 1; }
  Bytes size() { return Bytes(below(2000)) << (10 * below(3)); }
  double quarters() { return below(9) / 4.0; }  // These survive rounding.
  Seconds time() { return Microseconds(below(9999) / 10.0); }
  Recipe recipe() { return {flag() ? "ring" : "nvls_tree", any<Protocol>(), below(33), flag() ? size() : 0}; }

  template <class Kind>
  Kind any() {
    return every<Kind>().at(random_() % every<Kind>().size());
  }

  std::string text() {
    const std::vector<std::string> parts = {"a", "null", " ",  ": ", ",", "}", "[", "\"", "'",
                                            "#", "\n",   "\\", "µ",  "*", "?", "-", "~"};
    std::string words;
    for (int i = below(4); i > 0; --i) words += parts.at(random_() % parts.size());
    return words;
  }

  Section section(Collective collective) {
    Section made{collective, {}};
    for (Bytes from = size(); made.ranges.size() < 3; from = made.ranges.back().to + 1 + below(2)) {
      Range range{from, from + size(), recipe(), size()};
      if (flag()) range.time = time();
      if (flag()) range.runner_up = {recipe(), quarters()};
      if (flag()) range.usual = {recipe(), quarters()};
      if (flag()) range.doubt = {from / 2, from + size(), text()};
      range.reason = text();
      made.ranges.push_back(range);
    }
    if (flag()) made.ranges.back().to = max_message_bytes;
    for (int i = below(3); i > 0; --i) {
      made.curves.push_back({flag() ? std::optional(recipe()) : std::nullopt, {{0, time()}, {1 + size(), time()}}});
    }
    return made;
  }

  std::mt19937 random_{7};
};

TEST(TableYaml, RoundTripsExactly) {
  RandomTables tables;
  for (int i = 0; i < 60; ++i) {
    const Table table = tables.next();
    const std::string text = table_text(table, "t.yaml");
    ASSERT_TRUE(read_text(text).table == table) << text;
  }
}

TEST(TableYaml, KeepsFourDigitsOfTimesAndMargins) {
  Table table;
  table.jobs = {
      {{}, {{Collective::reduce, {{0, 65535, {"ring"}, 4096, Microseconds(12345.6), {{{"tree"}, 1.0123456}}}}}}}};
  EXPECT_THAT(table_text(table, "t.yaml"), AllOf(HasSubstr("from: 0, to: 65535,"), HasSubstr("at: 4K, time_us: 12350,"),
                                                 HasSubstr("margin: 1.235%")));
}

TEST(TableYaml, ReadsWhatPeopleType) {
  const Table table = read_text(
                          "\xef\xbb\xbfLibrary: NCCL\r\nJobs:\r\n- Ranks: 8\r\n  collectives:\r\n    AllReduce:\r\n"
                          "    - {From: 64 KiB, to: MAX, algo: NVLSTree, proto: Simple, chunk: 64K}\r\n"
                          "    - to: 65535\r\n      algo: ring\r\n      proto: LL\r\n")
                          .table;
  EXPECT_EQ(table.library, Library::nccl);
  EXPECT_THAT(table.jobs.at(0).section_of(Collective::all_reduce)->ranges,
              ElementsAre(Range{0, 65535, {"ring", Protocol::ll}},
                          Range{65536, max_message_bytes, {"nvls_tree", Protocol::simple, 0, 65536}}));
}

TEST(TableYaml, NamesTheLineAndTheCause) {
  const std::string ring = "algo: ring, proto: ll";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", ":1: the file holds no keys"},
      {"schema: 2\nnovelty: 1\n", ":1: this version of Tutti reads schema 1, not '2'"},
      {"Schema: 2\n" + with_ranges({ring}), ":1: this version of Tutti reads schema 1, not '2'"},
      {"extends: hgx-h100\n", ":1: this is a topology"},
      {"jobs: []\n", ":1: a tuning table needs 'library'"},
      {"library: nccl\njobs: []\n", ":1: the table has no ranges"},
      {"library: nccl\njobs: {ranks: 8}\n", ":2: 'jobs' takes a list"},
      {with_ranges({ring + ", chanels: 2"}), ":5: unknown key 'chanels' in a range; did you mean 'channels'?"},
      {with_ranges({ring + ", Algo: tree"}), ":5: 'algo' is set twice"},
      {with_ranges({ring}) + "    allreduce: []\n", ":6: 'all_reduce' is set twice"},
      {with_ranges({"algo: ring"}), ":5: a range needs 'proto'"},
      {with_ranges({"algo: rign, proto: ll"}), ":5: 'algo': unknown NCCL algorithm 'rign'"},
      {with_ranges({"algo: ring, proto: fast"}), ":5: 'proto': unknown protocol 'fast'"},
      {with_ranges({ring + ", from: 2M, to: 1M"}), ":5: 'from', 2 MiB, is larger than 'to', 1 MiB"},
      {with_ranges({ring + ", to: 1M", ring + ", from: 1M"}), ":6: this range overlaps the one at "},
      {with_ranges({ring + ", to: 2T"}), ":5: 'to': '2T' is past the limit"},
      {with_ranges({ring + ", channels: -1"}), ":5: 'channels': '-1' is negative"},
      {with_ranges({ring + ", time_us: nan"}), ":5: 'time_us': 'nan' is not a number"},
      {with_ranges({ring + ", default: {" + ring + ", gain: 1.2}"}), ":5: 'gain': '1.2' is not a percentage"},
      {with_ranges({ring}) + "curves: [{collectives: {all_reduce: [{time_us: 2K=1 1K=1}]}}]",
       ":6: 'time_us': the sizes"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal(text), HasSubstr("t.yaml" + cause)) << text;
}

TEST(TableYaml, LeavesOutTheCurvesOfADeletedJob) {
  const ReadTable read = read_text(with_ranges({"algo: ring, proto: ll"}) +
                                   "curves: [{ranks: 4, collectives: {all_reduce: [{time_us: 1K=1}]}}]");
  EXPECT_TRUE(read.table.jobs.at(0).sections.at(0).curves.empty());
  EXPECT_THAT(read.notes, ElementsAre(HasSubstr("t.yaml:6: left out curves")));
}

TEST(TableYaml, RefusesPastItsLimits) {
  EXPECT_THAT(refusal(std::string((16 << 20) + 1, ' ')), HasSubstr("past the limit of 16 MiB"));
  EXPECT_THAT(refusal("jobs: [" + repeated("1,", 500'000) + "]"), HasSubstr("past the limit of 500000 values"));
  EXPECT_THAT(refusal("jobs: " + repeated("[", 3000)), HasSubstr("nested past the limit of 32 levels"));
  const std::string job = "{collectives: {reduce: [{algo: ring, proto: ll, reason: " + repeated("x", 50'000) + "}]}}";
  EXPECT_THAT(refusal("library: nccl\njobs: [&a " + job + repeated(", *a", 400) + "]"), HasSubstr("past the limit"));
}

TEST(TableCsv, ReadsWhatPeopleAndSpreadsheetsWrite) {
  const ReadTable read = read_text(
      "\xef\xbb\xbf# Rules, \"ours\r\ncollective,min,max,algo,proto,channels,nodes,ranks\r\n\r\n"
      " AllGather , 0, 18446744073709551615, \"collnet_direct\", Simple, 4, 2, -1,,\r\n"
      "reduce,1,2,ring,ll,-1,-1,8,1,0 # lone calls\r\n"
      "reduce,3,4,ring,ll,0,-1,8,4\r\nreduce,5,6,ring,ll,0,-1,8,-1,1\r\n",
      "T.CSV");
  EXPECT_EQ(read.table.library, Library::nccl);
  EXPECT_THAT(
      read.table.jobs,
      ElementsAre(
          TunedJob{{0, 0, 2},
                   {{Collective::all_gather, {{0, max_message_bytes, {"collnet_direct", Protocol::simple, 4}}}}}},
          TunedJob{{8, 0, 0}, {{Collective::reduce, {{1, 2, {"ring", Protocol::ll}}}}}}));
  EXPECT_THAT(read.notes, testing::UnorderedElementsAre(HasSubstr(":5: applied to all"), HasSubstr(":5: channels -1"),
                                                        HasSubstr(":6: left out"), HasSubstr(":7: left out")));
}

TEST(TableCsv, LineEndsSeparatorsAndTitlesChangeNothing) {
  const std::string clean = "allreduce,0,4096,tree,ll,0,1,8 # small\nallreduce,4097,8192,ring,ll,0,1,8\n";
  const std::string header =
      "collective_type,min_bytes,max_bytes,algorithm,protocol,channels,nNodes,nRanks,numPipeOps,regBuff\n";
  std::vector<std::string> texts = {"Our rules,,,,,,,\n" + header + clean};
  for (const auto& [usual, other] : {std::pair('\n', '\r'), {',', ';'}, {',', '\t'}})
    std::ranges::replace(texts.emplace_back(texts.front()), usual, other);
  for (const std::string& text : texts)
    EXPECT_TRUE(read_text(text, "t.csv").table == read_text(clean, "t.csv").table) << text;
}

TEST(TableCsv, TheFirstRuleThatMatchesWins) {
  struct Rule {
    int from, to, nodes, ranks;
  };
  std::mt19937 random(11);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int round = 0; round < 200; ++round) {
    std::vector<Rule> rules;
    std::string text;
    for (int number = 1; number <= 10; ++number) {  // A rule's channels tell which it is.
      const int from = below(20);
      const Rule rule{from, from + below(10), below(2) == 0 ? -1 : 1 + below(2), below(2) == 0 ? -1 : 1 + below(2)};
      rules.push_back(rule);
      text += fmt::format("allreduce,{},{},ring,ll,{},{},{}\n", rule.from, rule.to, number, rule.nodes, rule.ranks);
    }
    const Table table = read_text(text, "t.conf").table;
    const Table again = read_text(table_text(table, "t.csv"), "t.csv").table;
    for (int call = 0; call < 30 * 9; ++call) {
      const Shape shape{1 + call % 3, 0, 1 + call / 3 % 3};
      const int size = call / 9;
      const auto first = std::ranges::find_if(rules, [&](const Rule& rule) {
        return rule.from <= size && size <= rule.to && (rule.nodes < 0 || rule.nodes == shape.domains) &&
               (rule.ranks < 0 || rule.ranks == shape.ranks);
      });
      for (const Table* read : {&table, &again}) {
        const Range* range = read->range_of(shape, Collective::all_reduce, size);
        ASSERT_EQ(range ? range->choice.channels - 1 : 10, first - rules.begin()) << text;
      }
    }
  }
}

TEST(TableCsv, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"# nothing\n", ":1: the table has no ranges"},
      {"\nallreduce,0,1,ring,ll\n", ":2: a rule has 8 to 10 cells between commas"},
      {"allreduce 0 1 ring ll 0 -1 -1\n", ":1: skipped as a title, since a rule has 8 to 10 cells between commas"},
      {"collective,min_bytes,max_bytes,algorithm,protocol,channels,ranks,nodes\n", ":1: 'ranks' cannot be column 7"},
      {"collective,min,max,algo,proto,nNodes,channels,nRanks\n", ":1: 'nNodes' cannot be column 6"},
      {"allreduce,#REF!,1,ring,ll,0,1,1\nreduce,0,1,ring,ll,0,1,1", ":1: a rule has 8 to 10 cells"},
      {"allreduce,2,1,ring,ll,0,-1,-1", ":1: min_bytes, 2, is larger"},
      {"allreduce,0,1,rign,ll,0,-1,-1", ":1: unknown NCCL algorithm 'rign'"},
      {"alltoall,0,1,ring,ll,0,-1,-1", ":1: NCCL does not ask a tuner about all_to_all"},
      {"allreduce,0,1,ring,ll,0,0,-1", ":1: '0' is not a whole number from 1"},
      {repeated("reduce,0,1,ring,ll,0,1,1\n", 10'001), ":10001: the file is past the limit"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal(text, "t.csv"), HasSubstr("t.csv" + cause));
}

TEST(TableCsv, WritesWhatIsSafeForTheExamplePlugin) {
  Table table;
  table.jobs = {{{16, 2, 0},
                 {{Collective::reduce_scatter, {{0, 1023, {"ring", Protocol::ll128, 0, 4096}}}},
                  {Collective::all_to_all, {{0, 1, {"p2p"}}}}}}};
  const auto write = [&] { return table_text(table, "t.csv"); };
  EXPECT_THAT(refusal_of(write), HasSubstr("this table is for Tutti"));
  table.library = Library::rccl;
  EXPECT_THAT(write(), AllOf(testing::EndsWith("\nreducescatter,0,1023,ring,ll128,0,2,16\n"), HasSubstr("ONE channel"),
                             HasSubstr("chunk sizes"), HasSubstr("Left out: the collectives"), Not(HasSubstr("p2p"))));
  table.jobs[0].sections[0].ranges[0].choice.algorithm = "one_shot";
  EXPECT_THAT(refusal_of(write), HasSubstr("unknown NCCL algorithm 'one_shot'"));
}

}  // namespace
}  // namespace tutti::tuning
