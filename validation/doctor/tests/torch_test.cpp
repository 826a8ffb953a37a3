#include <random>

#include "validation/doctor/data.hpp"
#include "validation/doctor/tests/fixture.hpp"

namespace tutti::doctor {
namespace {

using namespace std::string_literals;

std::string entry(int number, const char* name, const char* state, int count = 8, const char* group = "0") {
  return fmt::format(R"({{"process_group":["{}",""],"collective_seq_id":{},"p2p_seq_id":0,"profiling_name":"{}",)"
                     R"("input_sizes":[[{},2]],"input_dtypes":["Float"],"state":"{}","retired":true}})",
                     group, number, name, count, state);
}

/// Of a job of three ranks, of which 1 and 2 also form a group.
std::string dump(int rank, const std::string& entries) {
  return fmt::format(R"({{"entries":[{}],"pg_config":{{"0":{{"desc":"default_pg","ranks":"[0, 1, 2]"}}{}}}}})", entries,
                     rank == 0 ? "" : R"(,"1":{"desc":"undefined","ranks":"[1, 2]"})");
}

class TorchDumps : public Doctor {
 protected:
  std::string examine_dumps(const std::string& usual, const std::string& of_rank_2) {
    for (int rank = 0; rank < 3; ++rank)
      write(fmt::format("job7_rank{}_v2.json", rank), dump(rank, rank == 2 ? of_rank_2 : usual));
    return examine();
  }

  const std::string done_ = entry(1, "nccl:all_reduce", "completed");
  const std::string open_ = done_ + "," + entry(2, "nccl:all_reduce", "scheduled");
};

TEST_F(TorchDumps, AreLinedUp) {
  EXPECT_EQ(examine_dumps(done_, done_), "");
  EXPECT_EQ(examine_dumps(open_, done_), "hang/missing_rank 2");
  EXPECT_EQ(examine_dumps(open_, open_), "hang/stuck_call 0 1 2");
  EXPECT_EQ(examine_dumps(open_, entry(2, "nccl:all_reduce", "started", 9)), "data mismatch/mismatch 2");
  expect_said(
      "call 2 of process group 0 (default_pg): rank 2 called all_reduce of 18 Float; ranks 0-1 called all_reduce of "
      "16");
}

TEST_F(TorchDumps, ShowACycleAcrossGroups) {
  EXPECT_EQ(examine_dumps(open_, done_ + "," + entry(1, "nccl:recv 1<-0", "scheduled", 8, "1")), "hang/wait_cycle 2");
  expect_said("a recv of 16 Float from rank 1 of process group 1");
}

TEST_F(TorchDumps, DifferWithoutFault) {
  EXPECT_EQ(examine_dumps(entry(1, "nccl:all_to_all", "completed"), entry(1, "nccl:all_to_all", "completed", 9)), "");
  EXPECT_EQ(examine_dumps(entry(1, "gloo:broadcast", "scheduled"), entry(1, "gloo:broadcast", "scheduled")), "");
  const std::string batch = entry(0, "nccl:send 2->0", "scheduled") + "," + entry(0, "nccl:coalesced", "completed");
  EXPECT_EQ(examine_dumps("", batch), "");
}

TEST_F(TorchDumps, NeedNotListTheirGroups) {
  write("dump_0", fmt::format(R"({{"entries":[{}]}})", open_));
  write("dump_2", R"({"entries":[],"pg_config":{"":{"ranks":"[]"}}})");
  EXPECT_EQ(examine(), "hang/missing_rank 2");
  expect_said("give the files of every rank");
}

TEST_F(TorchDumps, MayGiveThePartsOfASplitOneName) {
  for (int rank = 0; rank < 2; ++rank) {
    write(fmt::format("dump_{}", rank), fmt::format(R"({{"entries":[{}],"pg_config":{{"5":{{"ranks":[{}]}}}}}})",
                                                    entry(1, "nccl:all_reduce", "completed", 8 + rank, "5"), rank));
  }
  EXPECT_EQ(examine(), "");
}

TEST_F(TorchDumps, NeedTheirRankInTheirName) {
  expect_refused(dump(0, done_), "end this file's name in it", "dump.json");
  expect_refused(dump(0, done_), "makes it rank 5", "dump_5");
}

TEST_F(TorchDumps, AreReadFromRealPickles) {
  const std::string samples = TUTTI_SOURCE_DIR "/../shared/samples/flight_recorder";
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "no samples";
  EXPECT_THAT(examine(samples), testing::HasSubstr("hang/unrecorded_rank 12"));
}

/// Python's pickle.dumps({"entries": [s, s], "n": (-2, 300, 2**40, 0.5, None, True)}, 4) with s = ["x"].
const std::string small_pickle =
    "\x80\x04\x95\x3a\0\0\0\0\0\0\0}\x94(\x8c\x07"
    "entries\x94]\x94(]\x94\x8c\x01x\x94"
    "ah\x03"
    "e\x8c\x01n\x94(J\xfe\xff\xff\xffM,\x01\x8a\x06\0\0\0\0\0\x01G?\xe0\0\0\0\0\0\0N\x88t\x94u."s;

TEST(Pickle, HoldsSharedValuesAndEveryKindOfNumber) {
  const Data data = parse_pickle(small_pickle);
  EXPECT_EQ(data.root()["entries"].items().at(1).items().at(0).text(), "x");
  const auto values = data.root()["n"].items();
  EXPECT_EQ(values.at(0).integer(-9), -2);
  EXPECT_EQ(values.at(1).integer(), 300);
  EXPECT_EQ(values.at(2).integer(), std::int64_t{1} << 40);
  EXPECT_EQ(values.at(3).number(), 0.5);
  EXPECT_FALSE(values.at(4));
  EXPECT_EQ(values.at(5).integer(), 1);
}

TEST_F(TorchDumps, AreRefusedWhereTheyAreMoreThanData) {
  const std::string start = "\x80\x02X\x07\0\0\0entries"s;
  expect_refused(start + "ccollections\nOrderedDict\n)R.", "more than plain data (opcode 0x63 at byte 14)");
  expect_refused(start + std::string(100, '('), "nested past the limit");
  expect_refused(start + "X\xff\xff\xff\xff", "cut short");
  expect_refused(start + "h\x09", "damaged");
}

TEST(Pickle, CannotStandForEndlessData) {
  std::string bytes = "\x80\x02]q\x01(";
  for (int item = 0; item < 2000; ++item) bytes += "h\x01";
  const Data data = parse_pickle(bytes + "e.");
  const auto visit = [&] {
    for (const Data::Value& item : data.root().items()) std::ignore = item.items();
  };
  EXPECT_THROW(visit(), InputError);
}

TEST(Pickle, IsReadOrRefusedWhateverIsDamaged) {
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = small_pickle;
    bytes[random() % bytes.size()] = small_pickle[random() % bytes.size()];
    try {
      parse_pickle(bytes);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace tutti::doctor
