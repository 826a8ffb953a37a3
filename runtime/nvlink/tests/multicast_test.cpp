#include <gmock/gmock.h>

#include <thread>

#include "algorithms/registry.hpp"
#include "models/error.hpp"
#include "runtime/nvlink/tests/exact_calls.hpp"
#include "runtime/nvlink/tests/pretend_gpu.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {
namespace {

using enum Collective;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view warning = "NVLS multicast does not work";
constexpr Call small_sum{.count = 1001};

void force_nvls(Communicator& communicator, int channels) {
  communicator.force({.algorithm = &find_algorithm("nvls"), .channels = channels});
}

class MulticastRanks : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, MulticastRanks, testing::Values(2, 3, 8));

TEST_P(MulticastRanks, EveryTypeAndOperatorIsExact) {
  const ScopedVariable algorithm("NCCL_ALGO", "NVLS");
  const std::string log = on_pretend_gpus(gpus_of_one_host(GetParam()), [](Communicator& communicator) {
    for (const DataType type : every<DataType>()) {
      EXPECT_EQ(expect_exact(communicator, {all_gather, type, ReduceOp::sum, 0, 37}, 1), "nvls");
      for (const ReduceOp op : every<ReduceOp>()) {
        if (!switches_reduce(type, op)) continue;
        EXPECT_EQ(expect_exact(communicator, {all_reduce, type, op, 0, 1003}, 1), "nvls");
        EXPECT_EQ(expect_exact(communicator, {reduce_scatter, type, op, 0, 37}, 1), "nvls");
      }
    }
  });
  EXPECT_EQ(occurrences("has NVLS multicast", log), GetParam()) << log;
  EXPECT_EQ(occurrences(warning, log), 0);
}

TEST_P(MulticastRanks, AnySizeRunsOnAnyChannels) {
  on_pretend_gpus(gpus_of_one_host(GetParam()), [](Communicator& communicator) {
    for (const int channels : {1, 3}) {
      force_nvls(communicator, channels);
      for (const Collective collective : {all_reduce, reduce_scatter, all_gather}) {
        const std::uint64_t many_slices = 600'000 / (collective == all_reduce ? 1 : communicator.ranks());
        for (const std::uint64_t count : {std::uint64_t{1}, std::uint64_t{64}, many_slices + 1}) {
          expect_exact(communicator, {.collective = collective, .count = count}, channels - 1);
        }
      }
    }
  });
}

// Here not every rank owns a block of an all-reduce.
TEST(Multicast, SpansARackOf72) {
  std::vector<PretendGpu> gpus;
  for (int rank = 0; rank < 72; ++rank) gpus.push_back({rank, std::to_string(rank / 4), 7});
  on_pretend_gpus(gpus, [](Communicator& communicator) {
    force_nvls(communicator, 1);
    for (const Collective collective : {all_reduce, reduce_scatter, all_gather}) {
      expect_exact(communicator, {.collective = collective, .count = 301});
    }
  });
}

TEST(Multicast, ScalesInPlaceAndRoundsOnce) {
  on_pretend_gpus(gpus_of_one_host(3), [](Communicator& communicator) {
    force_nvls(communicator, 1);
    // 256 + 1 + 1 stays 256 if bfloat16 rounds after each addition.
    const auto own = kernels::Bfloat16::from(communicator.rank() == 0 ? 128 : 0.5F);
    std::vector<kernels::Bfloat16> data(300'001, own);
    const Scale two{0x4000};
    communicator.run({{.type = DataType::bf16, .count = data.size()}, data.data(), data.data(), nullptr, two});
    EXPECT_TRUE(std::ranges::all_of(data, [](auto sum) { return sum.to_float() == 258; }));
  });
}

TEST(Multicast, TheEstimateChoosesItOnlyForWhatTheSwitchReduces) {
  on_pretend_gpus(gpus_of_one_host(8), [](Communicator& communicator) {
    constexpr std::uint64_t count = 1 << 20;
    EXPECT_EQ(expect_exact(communicator, {all_reduce, DataType::f32, ReduceOp::sum, 0, count}), "nvls");
    EXPECT_EQ(communicator.last_choice()->protocol, Protocol::simple);
    EXPECT_NE(expect_exact(communicator, {all_reduce, DataType::f32, ReduceOp::max, 0, count}), "nvls");
    EXPECT_EQ(expect_exact(communicator, {all_reduce, DataType::i32, ReduceOp::max, 0, count}), "nvls");
    EXPECT_NE(expect_exact(communicator, {.count = 4}), "nvls");
    EXPECT_THAT(
        [&] {
          communicator.force({&find_algorithm("nvls"), Protocol::ll});
        },
        ThrowsMessage<InputError>(HasSubstr("in a switch")));
  });
}

TEST(Multicast, AbortEndsAWait) {
  on_pretend_gpus(gpus_of_one_host(2), [](Communicator& communicator) {
    if (communicator.rank() == 1) return;
    force_nvls(communicator, 1);
    const std::jthread aborter([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      communicator.abort();
    });
    EXPECT_THAT([&] { expect_exact(communicator, small_sum); }, ThrowsMessage<RuntimeError>(HasSubstr("aborted")));
  });
}

TEST(Multicast, DifferentCallsAreReported) {
  on_pretend_gpus(gpus_of_one_host(3), [](Communicator& communicator) {
    force_nvls(communicator, 1);
    const Call call{.count = communicator.rank() == 2 ? 64U : 32U};
    EXPECT_THAT([&] { expect_exact(communicator, call); }, ThrowsMessage<RuntimeError>(HasSubstr("ranks disagree")));
  });
}

/// Returns how many ranks warned.
int warnings_of_fallback(const std::vector<PretendGpu>& gpus) {
  const ScopedVariable algorithm("NCCL_ALGO", "NVLS");
  const std::string log = on_pretend_gpus(
      gpus, [](Communicator& communicator) { EXPECT_NE(expect_exact(communicator, small_sum), "nvls"); });
  EXPECT_EQ(occurrences("does without NVLS multicast", log), gpus.size()) << log;
  return occurrences(warning, log);
}

class MulticastDefect : public testing::TestWithParam<Defect> {};
INSTANTIATE_TEST_SUITE_P(, MulticastDefect,
                         testing::Values(Defect::create_fails, Defect::open_fails, Defect::join_fails,
                                         Defect::bind_fails, Defect::launch_fails, Defect::switch_misses_a_copy));

TEST_P(MulticastDefect, OnOneRankMakesAllFallBackWithOneWarning) {
  std::vector<PretendGpu> gpus = gpus_of_one_host(3);
  gpus[GetParam() == Defect::create_fails ? 0 : 1].defect = GetParam();
  EXPECT_EQ(warnings_of_fallback(gpus), 1);
}

TEST(Multicast, IsLeftOutQuietlyWhereItDoesNotApply) {
  std::vector<PretendGpu> gpus = gpus_of_one_host(3);
  for (const auto& [name, value] :
       {std::pair{"NCCL_NVLS_ENABLE", "0"}, {"TUTTI_REPRODUCIBLE", "1"}, {"NCCL_P2P_DISABLE", "1"}}) {
    const ScopedVariable variable(name, value);
    EXPECT_EQ(warnings_of_fallback(gpus), 0) << name;
  }
  gpus[2].defect = Defect::no_multicast;
  EXPECT_EQ(warnings_of_fallback(gpus), 0);
  gpus[2] = gpus[1];
  const ScopedVariable sharing("NCCL_MULTI_RANK_GPU_ENABLE", "1");
  EXPECT_EQ(warnings_of_fallback(gpus), 0);
}

}  // namespace
}  // namespace tutti
