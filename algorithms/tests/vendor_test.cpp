#include <gmock/gmock.h>

#include "algorithms/registry.hpp"
#include "algorithms/vendors/choosers.hpp"
#include "algorithms/vendors/rules.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/tests/preset_fabric.hpp"

namespace tutti {
namespace {

using namespace vendors;
using enum Collective;

std::string choice_of(const Fabric& fabric, Call call, Bytes size, const Constraints& constraints = {}) {
  const auto chooser = make_chooser(fabric.topology().default_library(), fabric, call, constraints);
  const Choice choice =
      chooser->candidates(call.at_size(size, fabric.ranks()).count_bytes(), Seconds(1)).front().choice;
  return fmt::format("{} {} {}", choice.algorithm->name, name_of(choice.protocol), choice.channels);
}

// The latencies and bandwidths that NCCL 2.29.2 prints with NCCL_DEBUG_SUBSYS=TUNING on four H100s.
TEST(NcclRules, AgreeWithTheTableThatNcclPrints) {
  const Fabric fabric = preset_fabric("hgx-h100", 4);
  const auto rules = nccl_rules(JobShape(fabric, Layout::of(fabric)));
  const auto expect = [&](Collective collective, std::string_view algorithm, Protocol protocol, double latency,
                          double bandwidth) {
    const auto cost = [&](Bytes size) {
      const std::vector<Offer> offers = rules->offers({collective}, size);
      const auto found = std::ranges::find_if(
          offers, [&](const Offer& offer) { return offer.algorithm == algorithm && offer.protocol == protocol; });
      return found == offers.end() ? -1 : found->cost;
    };
    SCOPED_TRACE(testing::Message() << name_of(collective) << " " << algorithm << " " << name_of(protocol));
    EXPECT_NEAR(cost(0), latency, 0.06);
    EXPECT_NEAR(1e7 / (cost(10'000'000'000) - cost(0)), bandwidth, 0.06);
  };
  using enum Protocol;
  expect(all_reduce, "tree", ll, 10.4, 43.6);
  expect(all_reduce, "tree", ll128, 21.5, 128.8);
  expect(all_reduce, "tree", simple, 32.4, 165.6);
  expect(all_reduce, "ring", ll, 10.2, 94.0);
  expect(all_reduce, "ring", ll128, 25.4, 220.8);
  expect(all_reduce, "ring", simple, 28.8, 240.0);
  expect(all_reduce, "nvls", simple, 25.0, 160.0);
  expect(all_gather, "ring", ll, 8.4, 188.0);
  expect(all_gather, "ring", ll128, 19.7, 441.6);
  expect(all_gather, "ring", simple, 18.6, 480.0);
  expect(all_gather, "nvls", simple, 25.0, 114.8);
  expect(broadcast, "ring", ll, 7.2, 141.0);
  expect(broadcast, "ring", ll128, 15.9, 331.2);
  expect(broadcast, "ring", simple, 11.8, 360.0);
  EXPECT_EQ(choice_of(fabric, {all_reduce}, 256 * mebibyte), "ring simple 24");
}

TEST(NcclRules, TheTypeAndTheOperatorDecideAboutNvls) {
  const Fabric fabric = preset_fabric("hgx-h100", 8);
  const Bytes size = 1024 * mebibyte;
  EXPECT_EQ(choice_of(fabric, {all_reduce, DataType::bf16}, size), "nvls simple 16");
  EXPECT_EQ(choice_of(fabric, {all_reduce, DataType::i8}, size), "ring simple 24");
  EXPECT_EQ(choice_of(fabric, {all_reduce, DataType::f32, ReduceOp::max}, size), "ring simple 24");
  EXPECT_EQ(choice_of(fabric, {all_reduce, DataType::f16, ReduceOp::avg}, size), "ring simple 24");
  EXPECT_THROW(choice_of(fabric, {all_reduce, DataType::i8}, size, {&find_algorithm("nvls")}), InputError);
  const Fabric nodes = preset_fabric("hgx-h100", 32);
  EXPECT_EQ(choice_of(nodes, {all_reduce, DataType::i8}, size), "ring simple 16");
  EXPECT_EQ(choice_of(nodes, {all_reduce, DataType::e4m3}, size), "tree simple 16");
}

TEST(NcclRules, FollowTheFabric) {
  EXPECT_EQ(choice_of(preset_fabric("hgx-h100", 16), {all_reduce}, 8), "tree ll 1");
  EXPECT_EQ(choice_of(preset_fabric("hgx-h100", 16), {all_reduce}, 1024 * mebibyte), "nvls_tree simple 16");
  EXPECT_EQ(choice_of(preset_fabric("hgx-b200", 4), {all_gather}, 1024 * mebibyte), "ring simple 32");
  EXPECT_EQ(choice_of(preset_fabric("pcie-l40s", 2), {all_reduce}, 4 * mebibyte), "ring simple 4");
  EXPECT_EQ(choice_of(preset_fabric("hgx-h100", 16, {"node.gpus=1", "node.nics=1"}), {all_gather}, 64 * kibibyte),
            "pat simple 2");
  const Fabric unordered = preset_fabric("hgx-a100", 16, {"nic.allows_ll128=false"});
  EXPECT_THAT(choice_of(preset_fabric("hgx-a100", 16), {all_reduce}, 4 * mebibyte), testing::HasSubstr("ll128"));
  EXPECT_THAT(choice_of(unordered, {all_reduce}, 4 * mebibyte), testing::HasSubstr("simple"));
}

TEST(NcclRules, SendsGetMoreChannelsAsTheyGrow) {
  const Fabric fabric = preset_fabric("hgx-h100", 8);
  EXPECT_EQ(choice_of(fabric, {sendrecv}, 16 * kibibyte), "p2p ll 1");
  EXPECT_EQ(choice_of(fabric, {sendrecv}, 64 * mebibyte), "p2p simple 4");
  EXPECT_EQ(choice_of(fabric, {sendrecv}, 128 * mebibyte), "p2p simple 8");
  EXPECT_EQ(choice_of(fabric, {all_to_all}, 2 * mebibyte), "p2p simple 4");
  EXPECT_EQ(choice_of(preset_fabric("hgx-h100", 8, {"nccl.version=2.27.3"}), {all_to_all}, 2 * mebibyte), "p2p ll 4");
}

TEST(RcclRules, GoFromTreeToRingOnTwoNodes) {
  const Fabric fabric = preset_fabric("mi355x", 16);
  EXPECT_EQ(choice_of(fabric, {all_reduce}, 256 * kibibyte), "tree ll 64");
  EXPECT_EQ(choice_of(fabric, {all_reduce}, 32 * mebibyte), "tree ll128 64");
  EXPECT_EQ(choice_of(fabric, {all_reduce}, 64 * mebibyte), "ring ll128 64");
  EXPECT_EQ(choice_of(fabric, {all_reduce}, 128 * mebibyte), "ring simple 64");
  EXPECT_THROW(choice_of(preset_fabric("mi355x", 8), {all_reduce}, 8, {.protocol = Protocol::ll128}), InputError);
}

}  // namespace
}  // namespace tutti
