#include "algorithms/selection.hpp"

#include <gtest/gtest.h>

#include <random>

#include "algorithms/registry.hpp"
#include "models/error.hpp"
#include "models/tests/preset_fabric.hpp"

namespace tutti {
namespace {

TEST(Selection, SmallMessagesTakeOneHopAndLargeOnesTheFewestBytes) {
  const Fabric fabric = preset_fabric("hgx-h100", 8, {"nvlink.reduces=false"});
  Selector selector(fabric, {Collective::all_reduce}, {});
  const Choice small = selector.candidates(64, {}).front().choice;
  EXPECT_EQ(small.algorithm->name, "one_shot");
  EXPECT_EQ(small.protocol, Protocol::ll);
  const Choice large = selector.candidates(1 << 30, {}).front().choice;
  EXPECT_TRUE(large.algorithm->name == "two_shot" || large.algorithm->name == "ring") << large.algorithm->name;
  EXPECT_EQ(large.protocol, Protocol::simple);
  EXPECT_GT(large.channels, small.channels);
}

TEST(Selection, AForcedChoiceIsKeptOrRefused) {
  const Fabric fabric = preset_fabric("hgx-h100", 8);
  const Algorithm* tree = &find_algorithm("tree");
  const auto candidates = Selector(fabric, {Collective::all_reduce}, {tree, Protocol::ll, 5}).candidates(1 << 30, {});
  ASSERT_EQ(candidates.size(), 1U);
  EXPECT_EQ(candidates.front().choice, (Choice{tree, Protocol::ll, 5}));
  EXPECT_THROW(Selector(fabric, {Collective::all_to_all}, {tree}), InputError);
  EXPECT_THROW(Selector(fabric, {Collective::all_reduce}, {.channels = 1000}), InputError);
  EXPECT_THROW(Selector(fabric, {.collective = Collective::reduce, .root = 8}, {}), InputError);
}

TEST(Selection, SlicesTileTheBufferAndFitTheirSlots) {
  std::mt19937_64 random(1);
  const Fabric fabric = preset_fabric("hgx-h100", 7);
  Selector selector(fabric, {Collective::all_reduce}, {});
  for (int trial = 0; trial < 40; ++trial) {
    const Bytes bytes = random() % (Bytes{4} << (random() % 22));
    for (const Candidate& candidate : selector.candidates(bytes, {})) {
      const Slicing& slicing = candidate.slicing;
      ASSERT_LE(slicing.slice_bytes, fabric.topology().library.of(candidate.choice.protocol).slice);
      Bytes covered = 0;
      for (int block = 0; block < selector.job(candidate, Detail::folded).graph->blocks; ++block) {
        for (std::uint32_t piece = 0; piece < slicing.slices * slicing.channels; ++piece) {
          const Bytes offset = slicing.offset_in_block(piece % slicing.channels, piece / slicing.channels);
          const Bytes length = slicing.bytes_at(block, offset);
          ASSERT_TRUE(length == 0 || block * slicing.block_bytes + offset == covered);
          covered += length;
        }
      }
      ASSERT_EQ(covered, bytes);
    }
  }
}

}  // namespace
}  // namespace tutti
