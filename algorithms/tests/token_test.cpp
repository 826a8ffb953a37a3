#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "algorithms/token_load.hpp"
#include "models/error.hpp"
#include "models/tests/preset_fabric.hpp"

namespace tutti {
namespace {

std::vector<std::int32_t> routed(const TokenShape& shape, int ranks, int rank, int tokens) {
  std::vector<std::int32_t> experts(static_cast<std::size_t>(tokens) * shape.top_k);
  Router(shape, ranks).route(rank, 0, experts);
  return experts;
}

/// The busiest expert's tokens over the mean.
double expert_imbalance(const TokenShape& shape) {
  std::vector<double> tokens(shape.experts);
  for (int rank = 0; rank < 8; ++rank) {
    for (const int expert : routed(shape, 8, rank, 2048)) ++tokens.at(expert);
  }
  return std::ranges::max(tokens) * shape.experts / std::accumulate(tokens.begin(), tokens.end(), 0.0);
}

TEST(Routing, ATokenHasDifferentExpertsInFewEnoughGroups) {
  for (const TokenShape& shape : {TokenShape{},
                                  {.routing = RoutingKind::balanced},
                                  {.top_k = 8, .experts = 8, .routing = RoutingKind::skewed, .skew = 3},
                                  {.routing = RoutingKind::skewed, .groups = 8, .chosen_groups = 4},
                                  {.top_k = 6, .experts = 10, .groups = 3, .chosen_groups = 2}}) {
    const std::vector<std::int32_t> experts = routed(shape, 4, 1, 500);
    for (auto token = experts.begin(); token != experts.end(); token += shape.top_k) {
      const std::set<int> chosen(token, token + shape.top_k);
      std::set<int> groups;
      for (const int expert : chosen) groups.insert(rank_of_expert(expert, shape.experts, shape.groups));
      ASSERT_EQ(chosen.size(), shape.top_k);
      ASSERT_GE(*chosen.begin(), 0);
      ASSERT_LT(*chosen.rbegin(), shape.experts);
      ASSERT_LE(groups.size(), shape.chosen_groups);
    }
  }
}

TEST(Routing, IsAsEvenAsItsName) {
  EXPECT_EQ(expert_imbalance({.routing = RoutingKind::balanced}), 1);
  EXPECT_NEAR(expert_imbalance({}), 1.13, 0.07);
  EXPECT_GT(expert_imbalance({.routing = RoutingKind::skewed}), 15);
}

TEST(Routing, RowsCarryTheirScales) {
  EXPECT_EQ(TokenShape{}.row_bytes(TokenPhase::dispatch), 7168 + 56 * 4);
  EXPECT_EQ(TokenShape{.type = TokenType::fp4}.row_bytes(TokenPhase::dispatch), 3584 + 448);
  EXPECT_EQ(TokenShape{.type = TokenType::fp4}.row_bytes(TokenPhase::combine), 14336);
  EXPECT_THROW((TokenShape{.top_k = 9, .experts = 8}.check()), InputError);
}

// Follows each token through sets of hops, which is slow but plain.
TEST(TokenSchedules, ATokenCrossesEachHopOnceAndReachesEveryExpert) {
  std::mt19937 random(9);
  for (int round = 0; round < 40; ++round) {
    Layout layout{{0}};
    for (int domain = 0; domain <= round % 4; ++domain)
      layout.domain_starts.push_back(layout.ranks() + 1 + static_cast<int>(random() % 5));
    const int ranks = layout.ranks();
    const TokenShape shape{.top_k = 1 + round % 6, .experts = ranks + 6 + static_cast<int>(random() % 20)};
    for (const TokenAlgorithm& algorithm : token_algorithms()) {
      const TokenSchedule schedule(algorithm, layout);
      std::map<std::tuple<int, int, int>, int> expected;
      for (int source = 0; source < ranks; ++source) {
        const std::vector<std::int32_t> experts = routed(shape, ranks, source, 30);
        for (auto token = experts.begin(); token != experts.end(); token += shape.top_k) {
          std::set<std::tuple<int, int, int>> hops;
          for (const int expert : std::span(token, shape.top_k)) {
            const int holder = rank_of_expert(expert, shape.experts, ranks);
            const int relay = schedule.relay(source, holder);
            ASSERT_GE(expert, first_expert_of(holder, shape.experts, ranks));
            ASSERT_EQ(schedule.relay(relay, holder), holder);
            hops.emplace(0, source, relay);
            if (relay != holder) hops.emplace(1, relay, holder);
          }
          for (const auto& hop : hops) ++expected[hop];
        }
      }
      std::map<std::tuple<int, int, int>, int> counted;
      const TokenCounts counts = count_tokens(schedule, shape, Router(shape, ranks), 30, 0, false);
      for (const int hop : {0, 1}) {
        for (const TokenMessage& message : counts.hops.at(hop))
          counted[{hop, message.from, message.to}] += message.rows;
      }
      EXPECT_EQ(counted, expected) << algorithm.name << " in round " << round;
    }
  }
}

TEST(TokenSchedules, ANicCarriesWhatTheOddsSay) {
  const Fabric fabric = preset_fabric("hgx-h100", 32);
  const auto rows_of_a_token = [&](const char* algorithm, bool row_per_expert) {
    TokenSampler sampler(fabric, find_token_algorithm(algorithm), {}, row_per_expert, 5);
    const TokenLoad load = sampler.loads(TokenPhase::dispatch, 100'000).front();
    const auto is_nic = [&](const TokenLoad::Busiest& busiest) {
      return fabric.links()[busiest.link].kind == LinkKind::nic;
    };
    return std::ranges::find_if(load.whole.links, is_nic)->rows / 100'000;
  };
  const auto chance_of_one_among = [](double experts) {
    double of_none = 1;
    for (int draw = 0; draw < 8; ++draw) of_none *= (256 - experts - draw) / (256 - draw);
    return 1 - of_none;
  };
  EXPECT_NEAR(rows_of_a_token("direct", true) / (8 * 0.75), 1, 0.03);
  EXPECT_NEAR(rows_of_a_token("direct", false) / (24 * chance_of_one_among(8)), 1, 0.03);
  EXPECT_NEAR(rows_of_a_token("forward", false) / (3 * chance_of_one_among(64)), 1, 0.03);
}

}  // namespace
}  // namespace tutti
