#include <sys/mman.h>

#include <random>

#include "kernels/element.hpp"
#include "runtime/include/rccl/rccl.h"
#include "runtime/tests/any_backend.hpp"

namespace {

using testing::Each;
using testing::ElementsAre;
using tutti::kernels::Bfloat16;
using tutti::kernels::narrow;
using tutti::kernels::widen;

using Collectives = AnyBackend;
ON_ANY_BACKEND(Collectives);

using Octets = std::vector<std::uint8_t>;

Octets noise(int seed, std::size_t count) {
  Octets values(count);
  std::generate(values.begin(), values.end(), std::minstd_rand(seed + 1));
  return values;
}

// Every pointer is off by a different few bytes, and the output lies between guards.
TEST_P(Collectives, EachIsExactAtOddSizesAndAddresses) {
  constexpr std::size_t count = (64 << 10) + 5;
  constexpr int root = 2;
  for (const int ranks : {3, 5, 7}) {
    std::vector<Octets> inputs;
    Octets sums(count * ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      inputs.push_back(noise(rank, count * ranks));
      std::transform(sums.begin(), sums.end(), inputs.back().begin(), sums.begin(), std::plus());
    }
    const auto block = [](const Octets& of, int index) {
      return Octets(of.begin() + index * count, of.begin() + (index + 1) * count);
    };
    const auto column = [&](int index) {
      Octets all;
      for (const Octets& input : inputs) std::ranges::copy(block(input, index), std::back_inserter(all));
      return all;
    };
    on_ranks(ranks, [&](Rank& rank) {
      auto* in = reinterpret_cast<std::uint8_t*>(rank.reserve(count * ranks + 16)) + rank.id + 1;
      rank.set(in, inputs[rank.id]);
      const auto expect = [&](const char* name, const Octets& result, auto function, auto... between) {
        const std::size_t offset = 64 + 3 * rank.id;
        Octets expected(offset + count * ranks + 64, 0xa5);
        std::uint8_t* out = rank.put(expected);
        ASSERT_NCCL(function(in, out + offset, count, ncclUint8, between..., rank.comm, rank.stream));
        std::ranges::copy(result, expected.data() + offset);
        EXPECT_TRUE(rank.get(out, expected.size()) == expected) << name << " on rank " << rank.id << " of " << ranks;
      };
      expect("AllReduce", block(sums, 0), ncclAllReduce, ncclSum);
      expect("Reduce", rank.id == root ? block(sums, 0) : Octets(), ncclReduce, ncclSum, root);
      expect("ReduceScatter", block(sums, rank.id), ncclReduceScatter, ncclSum);
      expect("Broadcast", block(inputs[root], 0), ncclBroadcast, root);
      expect("AllGather", column(0), ncclAllGather);
      expect("Gather", rank.id == root ? column(0) : Octets(), ncclGather, root);
      expect("Scatter", block(inputs[root], rank.id), ncclScatter, root);
      expect("AlltoAll", column(rank.id), ncclAlltoAll);
      expect("AllToAll", column(rank.id), ncclAllToAll);
      expect("SendRecv", block(inputs[rank.previous()], 0), tuttiSendRecv);
    });
  }
}

TEST_P(Collectives, InPlaceMeansTheRanksOwnBlock) {
  on_ranks(3, [](Rank& rank) {
    int* all = rank.put(counting_from(10 * rank.id, 3));
    int* own = all + rank.id;
    ASSERT_NCCL(ncclReduceScatter(all, own, 1, ncclInt32, ncclSum, rank.comm, rank.stream));
    ASSERT_NCCL(ncclAllGather(own, all, 1, ncclInt32, rank.comm, rank.stream));
    EXPECT_THAT(rank.get(all, 3), ElementsAre(30, 33, 36));

    rank.set(own, {rank.id + 1});
    ASSERT_NCCL(ncclGather(own, rank.id == 1 ? all : nullptr, 1, ncclInt32, 1, rank.comm, rank.stream));
    if (rank.id != 1) rank.set(own, {0});
    ASSERT_NCCL(ncclScatter(rank.id == 1 ? all : nullptr, own, 1, ncclInt32, 1, rank.comm, rank.stream));
    EXPECT_THAT(rank.get(own, 1), ElementsAre(rank.id + 1));
  });
}

/// Reduces one value from each rank, many times over, and checks every copy of the result.
void expect_reduction(Rank& rank, ncclDataType_t type, ncclRedOp_t op, double value, double expected) {
  tutti::kernels::with_element(static_cast<tutti::DataType>(type), [&]<class T>(T) {
    constexpr std::size_t count = 1003;
    T* data = rank.put(std::vector(count, narrow<T>(static_cast<tutti::kernels::Wide<T>>(value))));
    ASSERT_NCCL(ncclAllReduce(data, data, count, type, op, rank.comm, rank.stream));
    for (const T element : rank.get(data, count)) ASSERT_EQ(widen(element), expected) << "type " << type;
  });
}

TEST_P(Collectives, EveryTypeHasEveryOperator) {
  on_ranks(2, [](Rank& rank) {
    for (int index = 0; index < ncclNumTypes; ++index) {
      const auto type = static_cast<ncclDataType_t>(index);
      const double value = 2 + rank.id;
      expect_reduction(rank, type, ncclSum, value, 5);
      expect_reduction(rank, type, ncclProd, value, 6);
      expect_reduction(rank, type, ncclMax, value, 3);
      expect_reduction(rank, type, ncclMin, value, 2);
      expect_reduction(rank, type, ncclAvg, value, type < ncclFloat16 ? 2 : 2.5);
    }
  });
}

TEST_P(Collectives, PreMulSumScalesEachRankByItsOwnScalar) {
  for (const int ranks : {1, 3}) {
    on_ranks(ranks, [](Rank& rank) {
      for (int index = 0; index < ncclNumTypes; ++index) {
        const auto type = static_cast<ncclDataType_t>(index);
        ncclRedOp_t op{};
        tutti::kernels::with_element(static_cast<tutti::DataType>(type), [&]<class T>(T) {
          T scalar = narrow<T>(rank.id + 1);
          ASSERT_NCCL(ncclRedOpCreatePreMulSum(&op, &scalar, type, ncclScalarHostImmediate, rank.comm));
        });
        expect_reduction(rank, type, op, 2, rank.ranks == 1 ? 2 : 12);
        expect_reduction(rank, type, op, 1, rank.ranks == 1 ? 1 : 6);
        ASSERT_NCCL(ncclRedOpDestroy(op, rank.comm));
      }
    });
  }
}

TEST_P(Collectives, ADeviceScalarIsReadLateAndItsOperatorMayGoEarly) {
  for (const int ranks : {1, 2}) {
    on_ranks(ranks, [](Rank& rank) {
      float* scalar = rank.put(std::vector{100.F});
      float* input = rank.put(std::vector{4.F, 4.F});
      float* output = rank.put(std::vector{0.F});
      ncclRedOp_t op{};
      ASSERT_NCCL(ncclRedOpCreatePreMulSum(&op, scalar, ncclFloat, ncclScalarDevice, rank.comm));
      ASSERT_NCCL(ncclGroupStart());
      ASSERT_NCCL(ncclReduceScatter(input, output, 1, ncclFloat, op, rank.comm, rank.stream));
      ASSERT_NCCL(ncclRedOpDestroy(op, rank.comm));
      rank.set(scalar, {0.25F});
      ASSERT_NCCL(ncclGroupEnd());
      EXPECT_THAT(rank.get(output, 1), ElementsAre(rank.ranks));
    });
  }
}

TEST_P(Collectives, ReproducibleSumsRoundOnce) {
  const tutti::ScopedVariable reproducible("TUTTI_REPRODUCIBLE", "1");
  on_ranks(9, [](Rank& rank) {
    // The large value would swallow each 1 that was added to it alone.
    for (const int holder : {0, 4, 8}) {
      const bool holds = rank.id == holder;
      expect_reduction(rank, ncclBfloat16, ncclSum, holds ? 256 : 1, 264);
      expect_reduction(rank, ncclFloat16, ncclSum, holds ? 2048 : 1, 2056);
      expect_reduction(rank, ncclFloat8e4m3, ncclSum, holds ? 16 : 1, 24);
      expect_reduction(rank, ncclFloat8e5m2, ncclSum, holds ? 8 : 1, 16);
    }
  });
}

TEST_P(Collectives, ReproducibleBitsDependOnNeitherSizeNorPlace) {
  const tutti::ScopedVariable reproducible("TUTTI_REPRODUCIBLE", "1");
  on_ranks(4, [](Rank& rank) {
    std::mt19937 random(rank.id);
    std::vector<std::uint16_t> values(1000);
    for (auto& value : values) {
      value = std::bit_cast<std::uint16_t>(Bfloat16::from(std::normal_distribution<float>()(random)));
    }
    const auto reduce_inside = [&](std::size_t count, std::size_t offset) {
      std::uint16_t* data = rank.put(std::vector<std::uint16_t>(count));
      rank.set(data + offset, values);
      EXPECT_EQ(ncclAllReduce(data, data, count, ncclBfloat16, ncclSum, rank.comm, rank.stream), ncclSuccess);
      return rank.get(data + offset, values.size());
    };
    const auto alone = reduce_inside(1000, 0);
    EXPECT_NE(alone, values);
    EXPECT_EQ(reduce_inside(100'000, 77'777), alone);
    EXPECT_EQ(reduce_inside(8 << 20, 5'000'001), alone);
  });
}

/// Gives all of a host buffer the same few pages, except around `kept`.
void alias_pages(std::uint8_t* buffer, std::size_t bytes, const std::vector<std::size_t>& kept) {
  constexpr std::size_t piece = 4 << 20;
  const int file = memfd_create("aliased", 0);
  ASSERT_EQ(ftruncate(file, piece), 0);
  for (std::size_t start = 0; start + piece <= bytes; start += piece) {
    if (std::ranges::any_of(kept, [&](std::size_t at) { return at + piece >= start && at < start + 2 * piece; }))
      continue;
    ASSERT_NE(mmap(buffer + start, piece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0),
              MAP_FAILED);
  }
  close(file);
}

TEST_P(Collectives, CountsAndOffsetsHave64Bits) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "a sanitizer's shadow of these buffers takes gigabytes";
#endif
  if (GetParam() == RanksAs::processes) GTEST_SKIP() << "threads move the same bytes";
  constexpr std::size_t count = (1ULL << 31) + 5;
  constexpr std::size_t sample = 64;
  const std::vector<std::size_t> places = {0, count / 2, count - sample};
  const auto body = [&](Rank& rank) {
    auto* halves = reinterpret_cast<std::uint8_t*>(rank.reserve(2 * count + 1));
    if (!on_gpu()) alias_pages(halves, 2 * count, {0, count / 2, count, count + count / 2, 2 * count});
    const auto fill = [&](std::uint8_t* half, int value) {
      for (const std::size_t place : places) rank.set(half + place, Octets(sample, value + place % 7));
    };
    const auto expect = [&](const std::uint8_t* half, int value, int addends = 1) {
      for (const std::size_t place : places) {
        EXPECT_THAT(rank.get(half + place, sample), Each(value + addends * (place % 7))) << "at " << place;
      }
    };
    std::uint8_t* own = halves + rank.id * count;
    rank.set(halves + 2 * count, {0xa5});
    fill(own, 10 + rank.id);
    ASSERT_NCCL(ncclAllGather(own, halves, count, ncclUint8, rank.comm, rank.stream));
    expect(halves, 10);
    expect(halves + count, 11);

    ASSERT_NCCL(ncclAllReduce(own, own, count, ncclUint8, ncclSum, rank.comm, rank.stream));
    expect(own, 21, 2);

    fill(own, 50 + rank.id);
    ASSERT_NCCL(rank.id == 0 ? ncclSend(own, count, ncclUint8, 1, rank.comm, rank.stream)
                             : ncclRecv(own, count, ncclUint8, 0, rank.comm, rank.stream));
    expect(own, 50);
    EXPECT_THAT(rank.get(halves + 2 * count, 1), Each(0xa5));
  };
  on_ranks(2, body, 2 * count + 8192);
}

}  // namespace
