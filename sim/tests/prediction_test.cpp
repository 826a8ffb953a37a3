#include "sim/prediction.hpp"

#include <gtest/gtest.h>

#include <random>

#include "algorithms/registry.hpp"
#include "models/names.hpp"
#include "models/tests/preset_fabric.hpp"

namespace tutti {
namespace {

constexpr Bytes gibibyte = 1 << 30;

double seconds(const Fabric& fabric, Collective collective, Bytes size, const Constraints& constraints = {},
               Detail detail = Detail::folded) {
  return predict(fabric, {{collective}, {size}, constraints, detail}).front().time.count();
}

/// The time for what must enter some group of `group` ranks through `inflow`, whatever the algorithm.
double lower_bound(Collective collective, int ranks, int group, Bytes size, double inflow) {
  const double outside = static_cast<double>(ranks - group) / ranks;
  const auto bytes = static_cast<double>(size);
  if (collective == Collective::all_reduce) return 2 * outside * bytes / inflow;
  if (collective == Collective::all_to_all) return group * outside * bytes / inflow;
  return (has_root(collective) ? 1 : outside) * bytes / inflow;
}

TEST(Prediction, NothingIsZeroOrBeatsItsLinks) {
  for (const auto& [name, gpus] : {std::pair{"hgx-h100", 8}, {"hgx-b200", 24}, {"gb200-nvl72", 12}}) {
    const Fabric fabric = preset_fabric(name, gpus);
    const Topology& topology = fabric.topology();
    const bool one_domain = fabric.seats().back().domain == 0;
    const int group = one_domain ? 1 : topology.gpus_per_node;
    const double inflow =
        (one_domain ? topology.nvlink->link.usable() : topology.network->nic.usable() * group).bytes_per_second;
    for (const Algorithm& algorithm : all_algorithms()) {
      for (const Collective collective : algorithm.collectives) {
        for (const Prediction& p : predict(fabric, {{collective}, {0, 8, 3 << 20, 3 * gibibyte}, {&algorithm}})) {
          EXPECT_GT(p.time.count(), lower_bound(collective, gpus, group, p.size, inflow))
              << name << " " << algorithm.name << " " << name_of(collective) << " " << p.size;
        }
      }
    }
  }
}

TEST(Prediction, LargeTransfersComeCloseToTheirLinks) {
  const Fabric node = preset_fabric("hgx-h100", 8);
  const double nvlink = node.topology().nvlink->link.usable().bytes_per_second;
  const double bound = lower_bound(Collective::all_reduce, 8, 1, gibibyte, nvlink);
  EXPECT_LT(seconds(node, Collective::all_reduce, gibibyte), 1.15 * bound);
}

TEST(Prediction, HalvingTheBottleneckDoublesALargeTransfer) {
  const auto slowdown = [](int gpus, Collective collective, const std::string& change) {
    return seconds(preset_fabric("hgx-h100", gpus, {change}), collective, gibibyte) /
           seconds(preset_fabric("hgx-h100", gpus), collective, gibibyte);
  };
  EXPECT_NEAR(slowdown(8, Collective::all_reduce, "nvlink.bandwidth=225GB/s"), 2, 0.12);
  EXPECT_NEAR(slowdown(32, Collective::all_to_all, "nic.bandwidth=200Gb/s"), 2, 0.02);
  EXPECT_NEAR(slowdown(32, Collective::all_to_all, "nvlink.bandwidth=225GB/s"), 1, 0.02) << "not the bottleneck";
}

TEST(Prediction, TwoGpusOnOneNicEachGetHalf) {
  EXPECT_NEAR(seconds(preset_fabric("hgx-h100", 16, {"node.nics=4"}), Collective::all_to_all, gibibyte) /
                  seconds(preset_fabric("hgx-h100", 16), Collective::all_to_all, gibibyte),
              2, 0.02);
}

TEST(Prediction, ChannelsAndProtocolsCostWhatTheyShould) {
  const Fabric fabric = preset_fabric("hgx-h100", 8);
  const auto time = [&](Bytes size, Protocol protocol, int channels) {
    return seconds(fabric, Collective::all_reduce, size, {&find_algorithm("ring"), protocol, channels});
  };
  EXPECT_NEAR(time(gibibyte, Protocol::simple, 1) / time(gibibyte, Protocol::simple, 2), 2, 0.02);
  EXPECT_LT(time(1024, Protocol::ll, 1), time(1024, Protocol::simple, 1));
  EXPECT_GT(time(gibibyte, Protocol::ll, 32), 1.8 * time(gibibyte, Protocol::simple, 32));
}

TEST(Prediction, TheDefaultIsAsFastAsAnyForcedAlgorithm) {
  const std::vector<Bytes> sizes = size_sweep(4096, gibibyte, 4);
  for (const auto& [name, gpus] : {std::pair{"hgx-h100", 12}, {"hgx-b200", 16}, {"gb200-nvl72", 80}}) {
    const Fabric fabric = preset_fabric(name, gpus);
    const std::vector<Prediction> chosen = predict(fabric, {{}, sizes});
    for (const Algorithm* algorithm : algorithms_for(Collective::all_reduce)) {
      const std::vector<Prediction> forced = predict(fabric, {{}, sizes, {algorithm}});
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        EXPECT_LT(chosen[i].time / forced[i].time, 1.02) << name << " " << algorithm->name << " " << sizes[i];
      }
    }
  }
}

TEST(Prediction, FoldedRunsAgreeWithExactOnes) {
  std::mt19937 random(7);
  const auto pick = [&](const auto& items) { return items[random() % items.size()]; };
  for (int trial = 0; trial < 60; ++trial) {
    const int gpus = 2 + static_cast<int>(random() % 11);
    const Fabric fabric =
        preset_fabric("hgx-h100", gpus,
                      {"node.gpus=4", pick(std::array{"node.nics=1", "node.nics=4"}), "network.nodes_per_leaf=2",
                       pick(std::array{"network.oversubscription=1", "network.oversubscription=3"})});
    const Algorithm& algorithm = all_algorithms()[random() % all_algorithms().size()];
    const Collective collective = pick(algorithm.collectives);
    const Constraints forced{&algorithm, pick(every<Protocol>()), pick(std::array{1, 2, 3, 4})};
    const Bytes size = (Bytes{1} << (random() % 22)) + random() % 1000;
    const double exact = seconds(fabric, collective, size, forced, Detail::exact);
    EXPECT_NEAR(seconds(fabric, collective, size, forced) / exact, 1, 0.01)
        << "trial " << trial << ": " << algorithm.name << " " << name_of(collective) << " " << gpus << " " << size;
  }
}

TEST(Prediction, SkippingTheSteadyStateChangesLittle) {
  const Fabric fabric = preset_fabric("hgx-h100", 6, {"node.gpus=3", "node.nics=3"});
  for (const Algorithm* algorithm : algorithms_for(Collective::all_reduce)) {
    const auto time = [&](Detail detail) {
      return seconds(fabric, Collective::all_reduce, 48 << 20, {algorithm, Protocol::ll, 2}, detail);
    };
    EXPECT_NEAR(time(Detail::folded) / time(Detail::exact), 1, 0.01) << algorithm->name;
  }
}

}  // namespace
}  // namespace tutti
