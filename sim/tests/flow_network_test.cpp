#include "sim/flow_network.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "models/error.hpp"
#include "sim/isolation.hpp"
#include "sim/uncontended_flows.hpp"

namespace tutti {
namespace {

struct Flow {
  int link = 0;
  double bytes = 0;
  double start_us = 0;
  double members = 1;
  Bandwidth limit{1e12};
};

/// When each flow ends, in microseconds, on links of 1 GB/s (1,000 bytes a microsecond).
Numbers end_times(const std::vector<Flow>& flows, bool with_timers = false) {
  const std::function<Numbers()> work = [&] {
    auto network = make_flow_network(Microseconds(10));
    if (with_timers) network = with_uncontended_flows_as_timers(std::move(network));
    for (int link = 0; link < 3; ++link) network->add_link({1e9});
    for (const Flow& flow : flows) network->add_lane(flow.link, flow.members, flow.limit);
    for (std::size_t i = 0; i < flows.size(); ++i) network->set_timer(Microseconds(flows[i].start_us), 2 * i);
    Numbers ends(flows.size());
    network->run([&](FlowNetwork::Token token) {
      if (token % 2 == 0) network->start_flow(static_cast<int>(token / 2), flows[token / 2].bytes, token + 1);
      ends[token / 2] = Microseconds(network->now()).count();
    });
    return ends;
  };
  return run_isolated(std::span(&work, 1)).front();
}

auto are_about(const Numbers& expected) {
  return testing::Pointwise(testing::DoubleNear(1e-6), expected);
}

TEST(FlowNetwork, AFlowAloneGetsTheWholeLinkEvenForANanosecond) {
  EXPECT_THAT(end_times({{0, 1e9}, {1, 1}}), are_about({1e6, 0.001}));
}

TEST(FlowNetwork, TwoFlowsOnOneLinkEachGetHalf) {
  EXPECT_THAT(end_times({{0, 1000}, {0, 1000}}), are_about({2, 2}));
  EXPECT_THAT(end_times({{0, 1000}, {1, 1000}}), are_about({1, 1}));
}

TEST(FlowNetwork, SharesChangeAsFlowsComeAndGo) {
  EXPECT_THAT(end_times({{0, 3000}, {0, 500, 1}}), are_about({3.5, 2}));
}

TEST(FlowNetwork, AFoldedFlowClaimsAShareForEachMember) {
  EXPECT_THAT(end_times({{0, 1000}, {0, 3000, 0, 3}}), are_about({4, 4}));
}

TEST(FlowNetwork, WhatALimitedFlowLeavesGoesToTheOthers) {
  EXPECT_THAT(end_times({{0, 900}, {0, 1000, 0, 1, Bandwidth{1e8}}}), are_about({1, 10}));
}

TEST(FlowNetwork, TimersForUncontendedFlowsChangeNoTime) {
  std::mt19937 random(1);
  const auto up_to = [&](unsigned most) { return static_cast<double>(1 + random() % most); };
  for (int round = 0; round < 30; ++round) {
    std::vector<Flow> flows(40);
    for (Flow& flow : flows)
      flow = {static_cast<int>(up_to(3)) - 1, 1e6 * up_to(9), 2000 * up_to(100), up_to(3), {1.25e8 * up_to(9)}};
    // A flow that is handed over is rounded to a byte, which takes a thousandth of a microsecond.
    EXPECT_THAT(end_times(flows, true), testing::Pointwise(testing::DoubleNear(0.05), end_times(flows))) << round;
  }
}

TEST(Isolation, FailuresReachTheCaller) {
  const auto run = [](const std::function<Numbers()>& work) { run_isolated(std::span(&work, 1)); };
  EXPECT_THROW(run([]() -> Numbers { throw InputError("bad"); }), InputError);
  EXPECT_THAT([&] { run([] { return Numbers(raise(SIGKILL)); }); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("a simulation died")));
}

}  // namespace
}  // namespace tutti
