#include "sim/plan/communication.hpp"

#include <gtest/gtest.h>

#include "models/tests/preset_fabric.hpp"
#include "sim/token_prediction.hpp"

namespace tutti {
namespace {

TEST(Communication, InterpolatesTheSimulatorsTimes) {
  const Fabric fabric = preset_fabric("hgx-h100", 16);
  Communication communication(fabric.topology());
  const Seconds gather =
      predict(fabric,
              {.call = {Collective::all_gather, DataType::bf16}, .sizes = {600 << 20}, .library = Library::nccl})
          .front()
          .time;
  EXPECT_NEAR(communication.collective(Collective::all_gather, {16}, 600 << 20).time / gather, 1, 0.05);
  EXPECT_NEAR(communication.tokens(TokenPhase::dispatch, {}, {16}, 3000).time /
                  predict_tokens(fabric, {.tokens = {3000}}).front().time_alone,
              1, 0.05);
  EXPECT_EQ(communication.collective(Collective::all_reduce, {1}, 1e9).time, Seconds{});

  const CommunicationTime in_a_node = communication.collective(Collective::all_reduce, {2, 4}, 1e9);
  const CommunicationTime across = communication.collective(Collective::all_reduce, {2, 8}, 1e9);
  EXPECT_EQ(in_a_node.busy[CommunicationTime::nic], Seconds{});
  EXPECT_NEAR(across.busy[CommunicationTime::nic].count(), 1e9 / 49e9, 0.002);
  EXPECT_EQ(together({in_a_node, across}).time, across.time);
}

TEST(Communication, ContendsAsTheSimulatorDoes) {
  const Fabric fabric = preset_fabric("hgx-h100", 16);
  Communication communication(fabric.topology());
  const TokenPrediction both =
      predict_tokens(fabric,
                     {.tokens = {4096}, .neighbours = {{Collective::all_to_all, 64 << 20}}, .median_only = true})
          .front();
  const CommunicationTime planned = together({communication.tokens(TokenPhase::dispatch, {}, {16}, 4096),
                                              communication.collective(Collective::all_to_all, {16}, 64 << 20)});
  EXPECT_GT(both.times.front(), 1.1 * both.time_alone);
  EXPECT_NEAR(planned.time / std::max(both.times.front(), both.neighbour_times.front()), 1, 0.1);
}

}  // namespace
}  // namespace tutti
