#include "validation/doctor/tests/fixture.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

/// Ranks 0 and 1 wait in call 17.
std::string waiting_for(const std::string& rank_2, double seconds = 30) {
  return flight_record(1, 0, after_calls(18, seconds)) + flight_record(1, 1, after_calls(18, seconds)) +
         (rank_2.empty() ? "" : flight_record(1, 2, rank_2));
}

TEST_F(Doctor, SaysWhyARankIsNotInTheCall) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {after_calls(17), "hang/missing_rank 2", "rank 2 (n, pid 102) never made that call"},
      {after_calls(18), "hang/queued_call 2", "not running"},
      {R"("state":"silent")", "hang/missing_rank 2", "did not answer"},
      {R"("state":"gone")", "hang/missing_rank 2", "left or died"},
      {"", "hang/unrecorded_rank 2", "left no record"},
      {after_calls(18, 9), "hang/stuck_call 0 1 2", "every rank that it needs has made it"},
      {after_calls(18, 9, 7), "data mismatch/mismatch 2", "all_reduce of 7 float"}};
  for (const auto& [fields, expected, phrase] : cases) {
    EXPECT_EQ(examine_text(waiting_for(fields)), expected);
    expect_said(phrase);
  }
}

TEST_F(Doctor, AShortWaitIsNoFinding) {
  EXPECT_EQ(examine_text(waiting_for(after_calls(17), 2)), "");
}

TEST_F(Doctor, BlamesTheFewInACycleOfRecords) {
  EXPECT_EQ(examine_text(waiting_for(after_calls(17)) + flight_record(2, 0, after_calls(4)) +
                         flight_record(2, 1, after_calls(4)) + flight_record(2, 2, after_calls(5, 30))),
            "hang/wait_cycle 2");
  expect_said("Ranks 0-1 wait for 30 s in call 17");
  expect_said("Rank 2 waits for 30 s in call 4");
}

TEST_F(Doctor, FindsTheTransferOfAGroupThatLacksItsOtherEnd) {
  const auto transfer = [](int index, const char* name, int peer) {
    return fmt::format(R"({{"transfer":{},"collective":"{}","peer":{},"number":0,"count":4,"dtype":"half"}})", index,
                       name, peer);
  };
  const std::string idle = R"("state":"idle","collectives":0,"calls":[)";
  EXPECT_EQ(
      examine_text(flight_record(1, 0,
                                 R"("state":"waiting","collectives":0,"waiting":{"transfer":0,"seconds":9},"calls":[)" +
                                     transfer(0, "send", 1) + "," + transfer(1, "recv", 2) + "]") +
                   flight_record(1, 1, idle + transfer(0, "recv", 0) + "]") + flight_record(1, 2, idle + "]")),
      "hang/missing_rank 2");
  expect_said("a recv of 4 half from rank 2");
}

TEST_F(Doctor, ReportsTheFirstError) {
  const auto failed = [](int rank, int blamed, const char* cause) {
    return flight_record(
        1, rank,
        fmt::format(R"json({},"error":{{"result":"ncclRemoteError","message":"rank {} (n) {}","rank":{}}})json",
                    after_calls(18, 30), blamed, cause, blamed));
  };
  write("flight_1.json", failed(1, 0, "has left"));
  write("flight_2.json", failed(0, 2, "has died") + flight_record(1, 0, R"("state":"gone")"));
  EXPECT_EQ(examine(), "asynchronous error/lost_peer 2");
  expect_said("rank 2 (n) has died");
}

TEST_F(Doctor, SummarisesRanksThatAreAlike) {
  std::string records;
  for (int rank = 0; rank < 20; ++rank)
    records += flight_record(1, rank, rank == 7 ? after_calls(17) : after_calls(18, 30));
  EXPECT_EQ(examine_text(results::replaced(records, "\"ranks\":3", "\"ranks\":20")), "hang/missing_rank 7");
  ASSERT_EQ(diagnosis_.states.size(), 2);
  EXPECT_EQ(diagnosis_.states[0].ranks.size(), 19);
  EXPECT_EQ(diagnosis_.states[1].state, "idle");
}

TEST_F(Doctor, AFewRecordsCannotStandForEndlessWork) {
  std::string communicators;
  std::string calls;
  for (int number = 0; number <= 100; ++number) {
    communicators += flight_record(number, 0, after_calls(1));
    calls += flight_record(1, number, after_calls(number + 1, 30));
  }
  const auto enlarged = [](const std::string& text) {
    return results::replaced(text, "\"ranks\":3", "\"ranks\":200000");
  };
  expect_refused(enlarged(communicators), "communicators are past the limit of 20000000 ranks");
  expect_refused(enlarged(calls), "waited in are past the limit of 5000000 ranks");
}

TEST_F(Doctor, RefusesBadRecordsByName) {
  const std::string good = flight_record(1, 0, after_calls(1));
  expect_refused(good + results::replaced(good, "\"schema\":1", "\"schema\":2"),
                 "record 2: this flight record has schema 2");
  expect_refused(flight_record(1, 3, after_calls(1)), "'rank' must be a whole number from 0 to 2");
  expect_refused(flight_record(1, 0, R"("state":"idle")"), "'collectives' is missing");
  expect_refused(good.substr(0, 90), "not valid JSON");
  expect_refused(flight_record(1, 0, "\"x\":" + std::string(100, '[')), "nested past the limit");
}

}  // namespace
}  // namespace tutti::doctor
