#include "sim/prediction.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "algorithms/lower_bound.hpp"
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
  return (has_block_per_rank(collective) ? outside : 1) * bytes / inflow;
}

TEST(Prediction, NothingIsZeroOrBeatsItsLinks) {
  for (const auto& [name, gpus] : {std::pair{"hgx-h100", 8}, {"hgx-b200", 24}, {"gb200-nvl72", 12}}) {
    const Fabric fabric = preset_fabric(name, gpus);
    const Topology& topology = fabric.topology();
    const bool one_domain = fabric.seats().back().domain == 0;
    const int group = one_domain ? 1 : topology.gpus_per_node;
    const double inflow =
        (one_domain ? topology.nvlink->link.usable() : topology.network->nic.usable() * group).bytes_per_second;
    for (const Collective collective : every<Collective>()) {
      const LowerBound fabrics_own(fabric, collective, 0);
      for (const Algorithm* algorithm : algorithms_for(collective, Layout::of(fabric))) {
        // Through a switch that reduces, an all-reduce moves only what a broadcast does.
        const bool halves =
            collective == Collective::all_reduce && algorithm->needs == (one_domain ? Needs::nvswitch : Needs::network);
        for (const Prediction& p : predict(fabric, {{collective}, {0, 8, 3 << 20, 3 * gibibyte}, {algorithm}})) {
          SCOPED_TRACE(testing::Message()
                       << name << " " << algorithm->name << " " << name_of(collective) << " " << p.size);
          EXPECT_GT(p.time.count(),
                    lower_bound(halves ? Collective::broadcast : collective, gpus, group, p.size, inflow));
          EXPECT_GT(p.time, fabrics_own.for_size(p.size));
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
  // A thread block also spends time on copies that leave its links idle, so it is the links' part that doubles.
  const double on_links = gibibyte * 9.0 / 8 / (450e9 * 0.82);
  EXPECT_NEAR(slowdown(8, Collective::all_reduce, "nvlink.bandwidth=225GB/s") - 1,
              on_links / seconds(preset_fabric("hgx-h100", 8), Collective::all_reduce, gibibyte), 0.03);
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

TEST(Prediction, SamplesOfALargeJobStandForAllOfIt) {
  const Fabric fabric = preset_fabric("hgx-h100", 100'000);
  const double nic = fabric.topology().network->nic.usable().bytes_per_second;
  const Bytes size = Bytes{100'000} << 16;
  const double time = seconds(fabric, Collective::all_to_all, size, {&find_algorithm("one_shot")});
  EXPECT_GT(time, 0.9999 * size / nic);
  EXPECT_LT(time, size / nic + 4 * size / fabric.topology().memory.usable().bytes_per_second * 1.2)
      << "copies in and out";
}

TEST(Prediction, ASlowNicCostsAnAlgorithmWithFewPeersNoMoreThanItsOwnTraffic) {
  const Fabric fabric = preset_fabric("hgx-h100", 1920, {"faults.nic=3/0 at 50%"});
  const double through_the_nic = 2.0 * gibibyte / 24.5e9;
  EXPECT_LT(seconds(fabric, Collective::all_reduce, gibibyte, {&find_algorithm("pat"), Protocol::simple, 32}),
            1.5 * through_the_nic);
}

TEST(Prediction, OneSlowNicOrLateRankHoldsEveryoneUp) {
  const auto time = [](const std::string& fault, Bytes size) {
    return seconds(preset_fabric("hgx-h100", 512, {fault}), Collective::all_to_all, size,
                   {&find_algorithm("one_shot")});
  };
  const double through_a_nic = gibibyte * 504.0 / 512 / 49e9;
  EXPECT_NEAR((time("faults.nic=3/0 at 50%", gibibyte) - time("nodes=1", gibibyte)) / through_a_nic, 1, 0.02);
  EXPECT_NEAR(time("faults.rank=9 late 100 us", 8) - time("nodes=1", 8), 100e-6, 2e-6);
}

TEST(Prediction, CollectivesThatShareLinksShareTheirBandwidth) {
  const Fabric fabric = preset_fabric("hgx-h100", 32);
  const auto beside = [&](Bytes size) {
    Question question{{Collective::all_to_all}, {4 * gibibyte}};
    question.neighbours = {{Collective::all_to_all, size}};
    const Prediction prediction = predict(fabric, question).front();
    return std::pair(prediction.time / prediction.time_alone, prediction.neighbour_times.at(0) / prediction.time_alone);
  };
  EXPECT_NEAR(beside(4 * gibibyte).first, 2, 0.02);
  const auto [longer, shorter] = beside(2 * gibibyte);
  EXPECT_NEAR(longer, 1.5, 0.02);
  EXPECT_LT(shorter, longer);
}

TEST(Prediction, TheDefaultIsAsFastAsAnyForcedAlgorithm) {
  const std::vector<Bytes> sizes = size_sweep(4096, gibibyte, 4);
  for (const auto& [name, gpus] : {std::pair{"hgx-h100", 12}, {"hgx-b200", 16}, {"gb200-nvl72", 80}}) {
    const Fabric fabric = preset_fabric(name, gpus);
    const std::vector<Prediction> chosen = predict(fabric, {{}, sizes});
    for (const Algorithm* algorithm : algorithms_for(Collective::all_reduce, Layout::of(fabric))) {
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
  std::vector<double> errors;
  for (int trial = 0; trial < 400; ++trial) {
    const int gpus = 5 + static_cast<int>(random() % 12);
    const std::vector<std::string> changes = {
        "node.gpus=4", pick(std::array{"node.nics=2", "node.nics=4"}), "network.nodes_per_leaf=2",
        pick(std::array{"network.oversubscription=1", "network.oversubscription=3"}),
        pick(std::array{"nodes=1", "network.routing=ecmp", "network.kind=fat_tree", "nvlink.kind=mesh",
                        "faults.nic=1/0 at 50%", "faults.nvlink=0/1 at 30%", "faults.rank=2 at 50% late 9 us"})};
    const Fabric fabric = preset_fabric("hgx-h100", gpus, changes);
    const Collective collective = pick(std::array{Collective::all_reduce, pick(every<Collective>())});
    const Constraints forced{pick(algorithms_for(collective, Layout::of(fabric))), pick(every<Protocol>()),
                             pick(std::array{1, 2, 3, 4})};
    const Bytes size = (Bytes{1} << (random() % 22)) + random() % 1000;
    errors.push_back(std::abs(
        seconds(fabric, collective, size, forced) / seconds(fabric, collective, size, forced, Detail::exact) - 1));
    // Folding keeps channels in step, where slices a few bytes apart in length let them drift.
    EXPECT_LT(errors.back(), 0.08) << forced.algorithm->name << " " << name_of(collective) << " " << gpus << " " << size
                                   << " " << name_of(*forced.protocol) << " " << *forced.channels << " "
                                   << testing::PrintToString(changes);
  }
  std::ranges::sort(errors);
  const auto percentile = [&](std::size_t percent) { return errors[(errors.size() - 1) * percent / 100]; };
  std::printf("folded against exact: median %.3f%%, 95th percentile %.2f%%, 99th %.2f%%, most %.2f%%\n",
              100 * percentile(50), 100 * percentile(95), 100 * percentile(99), 100 * percentile(100));
  EXPECT_LT(percentile(95), 0.01);
}

TEST(Prediction, SkippingTheSteadyStateChangesLittle) {
  const Fabric fabric = preset_fabric("hgx-h100", 6, {"node.gpus=3", "node.nics=3"});
  for (const Algorithm* algorithm : algorithms_for(Collective::all_reduce, Layout::of(fabric))) {
    const auto time = [&](Detail detail) {
      return seconds(fabric, Collective::all_reduce, 48 << 20, {algorithm, Protocol::ll, 2}, detail);
    };
    EXPECT_NEAR(time(Detail::folded) / time(Detail::exact), 1, 0.01) << algorithm->name;
  }
}

}  // namespace
}  // namespace tutti
