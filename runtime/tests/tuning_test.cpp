#include "models/tests/scratch_folder.hpp"
#include "runtime/tests/any_backend.hpp"

namespace {

using testing::HasSubstr;

/// A table for all jobs, which lasts as long as this.
class TableFile {
 public:
  TableFile(const std::string& name, const std::string& head, const std::string& ranges)
      : path_(folder_.write(name + ".yaml", "schema: 1\n" + head + "\njobs:\n  - collectives:\n      all_reduce: [" +
                                                ranges + "]\n")) {}

  [[nodiscard]] std::string path() const { return path_; }

 private:
  tutti::ScratchFolder folder_;
  std::string path_;
};

using Tuned = AnyBackend;
ON_ANY_BACKEND(Tuned);

TEST_P(Tuned, CallsFollowTheTableToTheByteAndAreRight) {
  const TableFile table("followed", "library: tutti",
                        "{from: 0, to: 4003, algo: tree, proto: ll, channels: 2},"
                        "{from: 4004, to: 99999, algo: ring, proto: simple, channels: 200, chunk: 1000},"
                        "{from: 100000, to: max, algo: two_shot, proto: simple, channels: 3, chunk: 5000}");
  const tutti::ScopedVariable file("TUTTI_TUNING_FILE", table.path());
  on_ranks(3, [](Rank& rank) {
    int most = 0;
    ASSERT_NCCL(tuttiCommMaxChannels(rank.comm, &most));
    const std::vector<std::tuple<int, std::string, int, std::size_t>> cases = {
        {1000, "tree", 2, 0}, {1001, "ring", most, 1000}, {24'999, "ring", most, 1000}, {250'001, "two_shot", 3, 5000}};
    for (const auto& [count, algorithm, channels, chunk] : cases) {
      const int* input = rank.put(counting_from(rank.id, count));
      int* output = rank.put(std::vector<int>(count));
      ASSERT_NCCL(ncclAllReduce(input, output, count, ncclInt32, ncclMax, rank.comm, rank.stream));
      EXPECT_TRUE(rank.get(output, count) == counting_from(2, count)) << count;
      tuttiChoice_t choice{};
      std::size_t last_chunk = 0;
      ASSERT_NCCL(tuttiCommLastChoice(rank.comm, &choice));
      ASSERT_NCCL(tuttiCommLastChunk(rank.comm, &last_chunk));
      EXPECT_EQ(std::tuple(std::string(choice.algorithm), choice.channels, last_chunk),
                std::tuple(algorithm, channels, chunk));
    }
  });
}

class RefusedTables : public OnTheHost {
 protected:
  /// Each rank is a process with its own file, and must fail to join with its own message.
  static void expect_errors(const std::array<std::pair<std::string, std::string>, 2>& files_and_errors) {
    const auto join = [&](const ncclUniqueId& id, int rank) {
      setenv("TUTTI_TUNING_FILE", files_and_errors.at(rank).first.c_str(), 1);
      ncclComm_t comm = nullptr;
      EXPECT_EQ(ncclCommInitRank(&comm, 2, id, rank), ncclInvalidUsage);
      EXPECT_THAT(ncclGetLastError(nullptr), HasSubstr(files_and_errors.at(rank).second));
    };
    fork_with_id(0, 2, unique_id, join).expect_success();
  }

  static void expect_refusal(const TableFile& table, const std::string& error) {
    expect_errors({{{table.path(), error}, {table.path(), error}}});
  }

  std::string range_ = "{from: 0, to: 1000, algo: ring, proto: ll}";
  TableFile good_{"good", "library: tutti", range_};
};

TEST_F(RefusedTables, ThatDifferBetweenRanks) {
  const TableFile other("other", "library: tutti", "{from: 0, to: 1001, algo: ring, proto: ll}");
  const std::string error = "ranks 0 and 1 have different tuning tables";
  expect_errors({{{good_.path(), error}, {other.path(), error}}});
}

TEST_F(RefusedTables, ThatOneRankLacks) {
  const std::string error = "rank 1 has a tuning table in TUTTI_TUNING_FILE, and rank 0 has none";
  expect_errors({{{"", error}, {good_.path(), error}}});
}

TEST_F(RefusedTables, ThatOneRankCannotRead) {
  expect_errors(
      {{{good_.path(), "rank 1 cannot use its TUTTI_TUNING_FILE"}, {"/no/such/table.yaml", "/no/such/table.yaml"}}});
}

TEST_F(RefusedTables, ForAnotherFabric) {
  expect_refusal({"gpu", "library: tutti\nsystem: {device: h100}", range_},
                 "is for another fabric: its device is 'h100'");
}

TEST_F(RefusedTables, ForAnotherLibrary) {
  expect_refusal({"nccl", "library: nccl", range_}, "the table is for nccl");
}

TEST_F(RefusedTables, WithAnUnknownAlgorithm) {
  expect_refusal({"typo", "library: tutti", "{from: 0, to: 1, algo: rign, proto: ll}"}, "unknown algorithm 'rign'");
}

}  // namespace
