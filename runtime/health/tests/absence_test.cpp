#include "runtime/health/absence.hpp"

#include <gmock/gmock.h>

#include "runtime/health/disagreement.hpp"

namespace tutti::health {
namespace {

using State = Standing::State;
using Departure = Standing::Departure;

/// Rank 0 has waited long in call 5, rank 1 has left, and rank 2 has made the call.
struct Scene {
  explicit Scene(Collective collective, Departure departure) {
    const Entry call{.index = 5, .count = 8, .microseconds = 1, .collective = collective};
    reports = {{{.collectives = 6, .waiting_in = call, .waited_milliseconds = 60'000, .state = State::waiting}},
               {{.collectives = 6, .rank = 1, .state = State::gone, .departure = departure}},
               {{.collectives = 6, .waiting_in = call, .rank = 2}}};
  }

  [[nodiscard]] int culprit() const {
    return verdict_on_absence({crew, reports[0], reports}).value_or(Verdict{}).culprit;
  }

  Crew crew{0, std::vector<Whereabouts>(3)};
  Reports reports;
};

TEST(Reports, ADamagedReplyCountsAsNone) {
  const Reports sound = Scene(Collective::sendrecv, Departure::cut_short).reports;
  meeting::Message reply = *reply_of(sound);
  EXPECT_EQ(reports_in(reply).value_or(Reports()).size(), 3);
  reply.pop_back();
  EXPECT_FALSE(reports_in(reply));
  EXPECT_FALSE(reports_in(*reply_of(Reports())));
  Reports damaged = sound;
  damaged[1].state = static_cast<State>(4);
  EXPECT_FALSE(reports_in(*reply_of(damaged)));
}

TEST(Reports, TheRankThatSkippedACallIsFoundThoughItIsBehind) {
  const Report own{{.collectives = 6}, {{.index = 4, .history = 40}, {.index = 5, .history = 50}}};
  Reports others = {{{.collectives = 5, .rank = 1}, {{.index = 4, .history = 40}}},
                    {{.collectives = 6, .rank = 2}, {{.index = 5, .history = 50}}}};
  EXPECT_EQ(rank_that_differs(own, others), std::nullopt);
  others[0].latest_collectives[0].history = 41;
  EXPECT_EQ(rank_that_differs(own, others), 1);
}

TEST(Absence, ARankThatMayHaveDoneItsPartIsNotBlamedWhileAnotherMayBeSlow) {
  for (const Departure departure : {Departure::unknown, Departure::exited}) {
    Scene gather(Collective::gather, departure);
    EXPECT_EQ(gather.culprit(), nobody);
    EXPECT_THAT(explanation_of({gather.crew, gather.reports[0], gather.reports}),
                testing::HasSubstr("has it queued behind other work, or finished"));
    gather.reports[2].state = State::waiting;
    EXPECT_EQ(gather.culprit(), 1);

    Scene all_reduce(Collective::all_reduce, departure);
    EXPECT_EQ(all_reduce.culprit(), 1) << "it cannot have finished while rank 2 has not begun";
    all_reduce.reports[2].state = State::silent;
    EXPECT_EQ(all_reduce.culprit(), nobody);
  }
}

TEST(Absence, ARankThatFinishedIsBlamedOnlyForACallThatItNeverMade) {
  Scene scene(Collective::reduce, Departure::finished);
  scene.reports[2].state = State::waiting;
  EXPECT_EQ(scene.culprit(), nobody);
  scene.reports[1].collectives = 5;
  scene.reports[2].state = State::silent;
  EXPECT_EQ(scene.culprit(), 1);
}

TEST(Absence, AGraphsOldReceiveIsOwedByAPeerThatHasLeft) {
  Scene scene(Collective::all_reduce, Departure::finished);
  scene.reports[0].waiting_in = {.is_captured = true, .kind = Entry::Kind::send};
  EXPECT_EQ(scene.culprit(), nobody);
  scene.reports[0].traffic = {{.peer = 1, .receives = 1}};
  EXPECT_EQ(scene.culprit(), 1);
}

}  // namespace
}  // namespace tutti::health
