// What must hold for large calls and messages, whether they are staged or use a peer's buffers.
#include "runtime/tests/checked_caller.hpp"
#include "runtime/tests/scoped_variable.hpp"
#include "runtime/tests/watchdog.hpp"

namespace tutti {
namespace {

using LargeCalls = AnyBackend;
ON_ANY_BACKEND(LargeCalls);

/// Waits for what a non-blocking communicator does in the background.
ncclResult_t once_settled(ncclComm_t comm, ncclResult_t result) {
  while (result == ncclInProgress && ncclCommGetAsyncError(comm, &result) == ncclSuccess) std::this_thread::yield();
  return result;
}

/// A barrier in which no kernel waits for a rank that is still busy.
void meet(Rank& rank) {
  rank.quiet();
  EXPECT_EQ(sum_over(rank.comm, rank, 1), rank.ranks);
  rank.quiet();
}

/// Rank 0 makes the call alone, aborts it, and takes its memory back. Only then does rank 1 make the call.
void expect_abort_frees_buffers(Rank& rank, const TestCall& call, std::byte* memory, Bytes bytes) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  ncclComm_t comm = nullptr;
  ncclWindow_t window = nullptr;
  ASSERT_NCCL(ncclCommSplit(rank.comm, 0, rank.id, &comm, &config));
  ASSERT_NCCL(once_settled(comm, ncclCommWindowRegister(comm, memory, bytes, &window, NCCL_WIN_COLL_SYMMETRIC)));
  auto* contents = reinterpret_cast<std::uint8_t*>(memory);
  rank.set(contents, std::vector<std::uint8_t>(bytes, 1 + rank.id));
  meet(rank);

  const auto call_and_abort = [&] {
    const ncclResult_t result = call.make(memory, memory + bytes / 2, comm, rank.stream);
    std::this_thread::sleep_for(std::chrono::milliseconds(40));  // For the call to get as far as it can.
    EXPECT_EQ(ncclCommAbort(comm), ncclSuccess) << ncclGetLastError(nullptr);
    return result;
  };
  const std::vector<std::uint8_t> refill(bytes, 0xa5);
  if (rank.id == 0) {
    EXPECT_THAT(call_and_abort(), testing::AnyOf(ncclSuccess, ncclInProgress));
    rank.set(contents, refill);
  }
  meet(rank);
  if (rank.id == 1) call_and_abort();
  meet(rank);
  if (rank.id == 0) {
    EXPECT_TRUE(rank.get(contents, bytes) == refill) << "a late peer wrote after the abort of " << call.description();
  }
}

TEST_P(LargeCalls, ALatePeerLeavesAnAbortedRanksBuffersAlone) {
  on_ranks(2, [](Rank& rank) {
    Watchdog watchdog("allocating");
    constexpr Bytes bytes = 2 * (large_call_bytes + 4096);
    Rank owner(on_gpu(), bytes, nullptr);  // Memory of the rank's own process, for a window.
    std::byte* memory = owner.reserve(bytes);
    std::vector<TestCall> calls = large_calls(rank.ranks, DataType::i32);
    calls.push_back(calls.back());  // A lone receive on rank 0.
    calls.back().collective = Collective::broadcast;
    calls.back().root = 1;
    for (const TestCall& call : calls) {
      watchdog.begin("aborting " + call.description());
      expect_abort_frees_buffers(rank, call, memory, bytes);
    }
    rank.quiet();
  });
}

// NCCL does not promise this, but programs rely on what its buffers hold.
TEST_P(LargeCalls, AreDirectWithinAProcessUnlessThatIsTurnedOff) {
  for (const bool disabled : {false, true}) {
    const ScopedVariable setting("NCCL_P2P_DIRECT_DISABLE", disabled ? "1" : "0");
    on_ranks(3, [&](Rank& rank) {
      CheckedCaller caller(rank);
      const auto room = [&] { return rank.reserve(2 * large_call_bytes) + CheckedCaller::guard_bytes; };
      std::byte* input = room();
      std::byte* output = room();
      for (const TestCall& call : large_calls(rank.ranks, DataType::f32)) {
        const auto make = [&] {
          if (rank.id == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Its receiver is there first.
          caller.out_of_place(call, input, output);
        };
        EXPECT_EQ(goes_direct(rank, make), !disabled && GetParam() != RanksAs::processes) << call.description();
      }
    });
  }
}

TEST_P(LargeCalls, TwoRanksMayBothSendBeforeTheyReceive) {
  on_ranks(2, [](Rank& rank) {
    const Watchdog watchdog("sending before receiving");
    const std::size_t count = (on_gpu() ? 1 << 20 : 256 << 10) / sizeof(int);
    for (int round = 0; round < 3; ++round) {
      int* message = rank.put(counting_from(10 * round + rank.id, count));
      int* received = rank.put(std::vector(count, -1));
      ASSERT_NCCL(ncclSend(message, count, ncclInt32, rank.next(), rank.comm, rank.stream));
      ASSERT_NCCL(ncclRecv(received, count, ncclInt32, rank.next(), rank.comm, rank.stream));
      EXPECT_TRUE(rank.get(received, count) == counting_from(10 * round + rank.next(), count));
    }
  });
}

TEST_P(LargeCalls, ASendAndAReceiveOfDifferentSizesAreAnError) {
  constexpr std::size_t small = 25;
  constexpr std::size_t middling = 20'000;
  constexpr std::size_t large = 2'000'000;
  for (const std::array<std::size_t, 2>& counts :
       {std::array{small, large}, {large, small}, {middling, large}, {large, middling}, {large, large - 1}}) {
    on_ranks(2, [&](Rank& rank) {
      const Watchdog watchdog("a send and a receive of " + testing::PrintToString(counts) + " elements");
      const auto outcome_of = [&](ncclResult_t result) {
        rank.wait();
        if (result == ncclSuccess) ncclCommGetAsyncError(rank.comm, &result);
        return result;
      };
      const std::size_t count = counts.at(rank.id);
      int* data = rank.put(std::vector(large, rank.id));
      if (rank.id == 1) {
        EXPECT_EQ(outcome_of(ncclRecv(data, count, ncclInt32, 0, rank.comm, rank.stream)), ncclInvalidUsage);
        EXPECT_TRUE(rank.get(data + count, large - count) == std::vector(large - count, 1)) << "it wrote past its end";
        return;
      }
      ncclResult_t result = outcome_of(ncclSend(data, count, ncclInt32, 1, rank.comm, rank.stream));
      // A send may finish before its receive begins. Its rank then learns at the next call.
      if (result == ncclSuccess) result = outcome_of(ncclRecv(data, 1, ncclInt32, 1, rank.comm, rank.stream));
      EXPECT_EQ(result, ncclInvalidUsage);
    });
  }
}

}  // namespace
}  // namespace tutti
