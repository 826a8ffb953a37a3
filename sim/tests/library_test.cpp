#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "algorithms/estimate.hpp"
#include "algorithms/lower_bound.hpp"
#include "algorithms/registry.hpp"
#include "algorithms/vendors/choosers.hpp"
#include "models/names.hpp"
#include "models/tests/preset_fabric.hpp"
#include "models/topology_file.hpp"
#include "sim/prediction.hpp"

namespace tutti {
namespace {

Question vendors_question(const Fabric& fabric, Collective collective, std::vector<Bytes> sizes) {
  return {.call = {collective}, .sizes = std::move(sizes), .library = fabric.topology().default_library()};
}

double microseconds(const Fabric& fabric, Collective collective, Bytes size, const Constraints& constraints = {}) {
  Question question = vendors_question(fabric, collective, {size});
  question.constraints = constraints;
  return Microseconds(predict(fabric, question).front().time).count();
}

double estimated_microseconds(const Fabric& fabric, Collective collective, Bytes size) {
  const Call call = Call{collective}.at_size(size, fabric.ranks());
  const auto chooser = make_chooser(Library::nccl, fabric, call, {});
  const Candidate chosen = chooser->candidates(call.count_bytes(), Seconds(1)).front();
  return Microseconds(estimate(chooser->job(chosen, Detail::folded))).count();
}

TEST(VendorLibrary, RunsEveryCollectiveOnEveryPresetNoFasterThanItsLinks) {
  for (const std::string_view name : preset_names()) {
    for (const int gpus : {1, 3, 20}) {
      const Fabric fabric = preset_fabric(std::string(name), gpus);
      ASSERT_NE(fabric.topology().default_library(), Library::tutti) << name;
      for (const Collective collective : every<Collective>()) {
        for (const Prediction& p : predict(fabric, vendors_question(fabric, collective, {0, 60 << 20}))) {
          EXPECT_GT(p.time, LowerBound(fabric, collective, 0).for_size(p.size))
              << name << " " << gpus << " " << name_of(collective);
        }
      }
    }
  }
}

TEST(VendorLibrary, FoldedRunsAgreeWithExactOnes) {
  std::mt19937_64 random(4);
  const std::vector<std::string> presets = {"hgx-h100", "gh200-slingshot", "hgx-a100", "pcie-l40s"};
  for (int trial = 0; trial < 40; ++trial) {
    const Fabric fabric = preset_fabric(presets[random() % presets.size()], 4 << (random() % 3));
    const auto collective = static_cast<Collective>(random() % every<Collective>().size());
    Question question = vendors_question(fabric, collective, {Bytes{3} << (10 + random() % 14)});
    const Seconds folded = predict(fabric, question).front().time;
    question.detail = Detail::exact;
    EXPECT_NEAR(folded / predict(fabric, question).front().time, 1, 0.05)
        << fabric.topology().name << " " << fabric.ranks() << " " << name_of(collective) << " " << question.sizes[0];
  }
}

TEST(VendorLibrary, ARingOfFlagsTakesOneLinkLatencyForEachHop) {
  const Fabric fabric = preset_fabric("hgx-h100", 8, {"nccl.launch_latency=5us", "nvlink.latency=2us"});
  EXPECT_NEAR(microseconds(fabric, Collective::all_reduce, 8), 5 + 14 * 2, 0.05);
  EXPECT_NEAR(microseconds(fabric, Collective::all_gather, 32), 5 + 7 * 2, 0.05);
}

TEST(VendorLibrary, BroadcastsInARowDoNotWaitForTheChainToFill) {
  const auto on = [](int gpus) {
    return microseconds(preset_fabric("hgx-a100", gpus), Collective::broadcast, 96 << 20);
  };
  EXPECT_NEAR(on(8) / on(2), 1, 0.05);
}

TEST(VendorLibrary, ALateRankDelaysEachCallInARow) {
  using enum Collective;
  for (const int rank : {0, 5, 15}) {
    const Fabric fabric = preset_fabric("hgx-h100", 16, {fmt::format("faults.rank={} late 1000 us", rank)});
    for (const Collective collective : {broadcast, reduce, gather, scatter}) {
      EXPECT_NEAR(microseconds(fabric, collective, 1024), 1025, 21) << name_of(collective) << " " << rank;
      EXPECT_NEAR(estimated_microseconds(fabric, collective, 1024), 1025, 21) << name_of(collective) << " " << rank;
    }
  }
}

TEST(VendorLibrary, AFifoCarriesNoMoreThanItsSlotsInARoundTrip) {
  using enum Collective;
  const Fabric fabric = preset_fabric("hgx-h100", 16, {"nic.latency=1ms"});
  const double round_trip = 4000;  // Two NICs, there and back.
  EXPECT_NEAR(microseconds(fabric, broadcast, 1024), round_trip / 16, 10);
  EXPECT_NEAR(estimated_microseconds(fabric, broadcast, 1024), round_trip / 16, 10);
  const Constraints slices_of_512k = {.protocol = Protocol::simple, .channels = 8};
  EXPECT_NEAR(microseconds(fabric, broadcast, 1 << 30, slices_of_512k) / (256 * round_trip / 16), 1, 0.03);

  for (const Collective collective : {broadcast, reduce, gather, scatter, sendrecv, all_reduce}) {
    Question question = vendors_question(fabric, collective, {256 << 20});
    const Seconds folded = predict(fabric, question).front().time;
    question.detail = Detail::exact;
    EXPECT_NEAR(folded / predict(fabric, question).front().time, 1, 0.05) << name_of(collective);
  }
}

TEST(VendorLibrary, ALongMessageWaitsForARoundTrip) {
  const auto with = [](const std::string& limit) {
    const Fabric fabric = preset_fabric("gh200-slingshot", 2,
                                        {"node.gpus=1", "node.nics=1", "nic.latency=4us", "pcie.latency=1us", limit});
    return microseconds(fabric, Collective::sendrecv, 8 << 10);
  };
  EXPECT_NEAR(with("nic.eager_limit=4K") - with("nic.eager_limit=none"), 2 * (1 + 4 + 4 + 1), 0.01);
}

TEST(VendorLibrary, KeepsItsChoiceWhereAnotherIsFaster) {
  const Fabric fabric = preset_fabric("hgx-b200", 4);
  Question question = vendors_question(fabric, Collective::all_reduce, {8 << 20});
  question.explain = true;
  const Prediction prediction = predict(fabric, question).front();
  EXPECT_EQ(prediction.choice.protocol, Protocol::simple);
  EXPECT_LT(prediction.explanation->contenders.front().simulated, prediction.time);
}

}  // namespace
}  // namespace tutti
