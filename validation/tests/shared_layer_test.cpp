#include <gtest/gtest.h>

#include "algorithms/registry.hpp"
#include "models/names.hpp"
#include "models/tests/preset_fabric.hpp"
#include "sim/prediction.hpp"
#include "validation/bench.hpp"

namespace tutti {
namespace {

using Traffic = std::map<std::pair<int, int>, Bytes>;

Traffic executed(const Team& team, const Call& call, Bytes size, const Constraints& forced) {
  Bench bench(team, size, {});
  bench.tutti().force(forced);
  EXPECT_EQ(bench.check(call.at_size(size, team.ranks()), false), 0U);
  Traffic traffic;
  for (int from = 0; from < team.ranks(); ++from) {
    for (int to = 0; to < team.ranks(); ++to) {
      if (const Bytes bytes = bench.tutti().bytes_sent(from, to); bytes > 0) traffic[{from, to}] = bytes;
    }
  }
  return traffic;
}

Traffic simulated(int ranks, const Call& call, Bytes size, const Constraints& forced) {
  // The host's part has the slice sizes of the host executor, which decide what each of a tree's channels carries.
  const Fabric fabric(load_topology("parts/host"), Placement(ranks));
  Traffic traffic = predict(fabric, {call, {size}, forced, Detail::exact}).front().traffic;
  std::erase_if(traffic, [](const auto& pair) { return pair.second == 0; });
  return traffic;
}

TEST(SharedLayer, EachPairOfRanksExchangesTheSameBytesInTheSimulatorAndOnTheHost) {
  for (const auto& [ranks, size] : {std::pair<int, Bytes>{2, 100}, {5, 1'000'004}, {8, 77'772}}) {
    const Team team(BenchBackend::host, ranks);
    for (const Algorithm& algorithm : all_algorithms()) {
      for (const Collective collective : algorithm.collectives) {
        if (!objection_to(algorithm, collective, {{0, ranks}}).empty()) continue;
        for (const Protocol protocol : every<Protocol>()) {
          SCOPED_TRACE(testing::Message() << algorithm.name << " " << name_of(collective) << " on " << ranks);
          const Call call{.collective = collective, .root = has_root(collective) ? 1 : 0};
          const Constraints forced{&algorithm, protocol, 3};
          const Traffic moved = executed(team, call, size, forced);
          EXPECT_FALSE(moved.empty());
          EXPECT_EQ(simulated(ranks, call, size, forced), moved);
        }
      }
    }
  }
}

}  // namespace
}  // namespace tutti
