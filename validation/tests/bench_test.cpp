#include "validation/bench.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "algorithms/registry.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

/// A backend and a number of ranks. The GPU cases skip where there is no GPU.
class Collectives : public testing::TestWithParam<std::tuple<BenchBackend, int>> {
 protected:
  void SetUp() override {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);  // CUDA reads it once, at its first call.
    if (on_gpu() && cuda_device_count() == 0) GTEST_SKIP() << "no GPU";
    team_.emplace(std::get<0>(GetParam()), ranks());
  }

  static bool on_gpu() { return std::get<0>(GetParam()) != BenchBackend::host; }
  static int ranks() { return std::get<1>(GetParam()); }

  static void expect_right(Bench& bench, const Constraints& forced, Call call, std::span<const Bytes> sizes) {
    bench.tutti().force(forced);
    for (const Bytes size : sizes) {
      call.root = has_root(call.collective) ? static_cast<int>(size % ranks()) : 0;
      for (const bool in_place : {false, true}) {
        ASSERT_EQ(bench.check(call.at_size(size, ranks()), in_place), 0U)
            << forced.algorithm->name << " " << name_of(*forced.protocol) << " " << name_of(call.collective) << " "
            << name_of(call.type) << " " << name_of(call.op) << " " << size << (in_place ? " in place" : "");
      }
    }
  }

  template <class Visit>
  static void for_each_way(Visit visit) {
    for (const Algorithm& algorithm : all_algorithms()) {
      for (const Protocol protocol : every<Protocol>()) {
        for (const Collective collective : algorithm.collectives) {
          if (objection_to(algorithm, collective, {{0, ranks()}}).empty())
            visit(Constraints{&algorithm, protocol}, collective);
        }
      }
    }
  }

  std::optional<Team> team_;
};

TEST_P(Collectives, EveryAlgorithmAndProtocolIsRightAtOddSizes) {
  const std::vector<Bytes> sizes = {0, 4, 1024, 65'564, on_gpu() ? 41'000'012U : 2'400'012U};
  Bench bench(*team_, sizes.back(), {.graph = on_gpu()});
  for_each_way(
      [&](const Constraints& forced, Collective collective) { expect_right(bench, forced, {collective}, sizes); });
}

TEST_P(Collectives, UnalignedBytesOnThreeChannelsAreRight) {
  const std::vector<Bytes> sizes = {1, 31, 100'003};
  Bench bench(*team_, sizes.back(), {.offset = 3});
  for_each_way([&](Constraints forced, Collective collective) {
    forced.channels = 3;
    expect_right(bench, forced, {collective, DataType::i8}, sizes);
  });
}

TEST_P(Collectives, EveryTypeAndOperatorIsRight) {
  const std::vector<Bytes> sizes = {on_gpu() ? 1U << 20 : 4096U, 4104};
  Bench bench(*team_, 1 << 20, {});
  std::size_t turn = 0;
  for (const DataType type : every<DataType>()) {
    for (const ReduceOp op : every<ReduceOp>()) {
      const auto algorithms = algorithms_for(Collective::all_reduce, {{0, ranks()}});
      const Algorithm* algorithm = algorithms[turn++ % algorithms.size()];
      for (const Protocol protocol : every<Protocol>()) {
        expect_right(bench, {algorithm, protocol}, {Collective::all_reduce, type, op}, sizes);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Host, Collectives,
                         testing::Combine(testing::Values(BenchBackend::host), testing::Values(1, 2, 3, 8, 11)));
INSTANTIATE_TEST_SUITE_P(Cuda, Collectives,
                         testing::Combine(testing::Values(gpu_bench_backend), testing::Values(1, 2, 3, 4, 8, 11)));

TEST(TestPattern, CountsExactlyTheWrongElements) {
  const auto device = make_host_device(1);
  const Call call{.collective = Collective::broadcast, .root = 1, .count = 2'000'000};
  const TestPattern pattern(call, 2, 1);
  std::byte* data = device->allocate(call.count_bytes());
  pattern.write_input(1, *device, data);
  EXPECT_EQ(pattern.count_wrong(0, *device, data), 0U);
  for (const Bytes at : {Bytes{0}, Bytes{1}, call.count_bytes() - 1}) data[at] ^= std::byte{1};
  EXPECT_EQ(pattern.count_wrong(0, *device, data), 2U);
  pattern.write_input(0, *device, data);
  EXPECT_EQ(pattern.count_wrong(0, *device, data), call.count) << "another rank's data";
}

TEST(TestPattern, OneRanksInputNeverPassesForTheReduction) {
  const auto device = make_host_device(1);
  std::byte* data = device->allocate(8000);
  for (const DataType type : every<DataType>()) {
    for (const ReduceOp op : every<ReduceOp>()) {
      const TestPattern pattern({Collective::all_reduce, type, op, 0, 1000}, 4, 1);
      pattern.write_input(0, *device, data);
      EXPECT_GT(pattern.count_wrong(0, *device, data), 400U) << name_of(type) << " " << name_of(op);
    }
  }
}

}  // namespace
}  // namespace tutti
