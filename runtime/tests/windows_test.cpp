// Windows between processes. A call must be right whether or not its buffers qualify for direct access.
#include "runtime/tests/checked_caller.hpp"
#include "runtime/tests/watchdog.hpp"

namespace tutti {
namespace {

constexpr Bytes page = NCCL_WIN_REQUIRED_ALIGNMENT;
/// For one buffer of a large call, with its offset and guards.
constexpr Bytes buffer_room = large_call_bytes + 16 * page;
constexpr Bytes pair_room = 2 * buffer_room;

/// Here the GPU's ranks are processes too, so the test's own process must not have used the GPU.
class Windows : public AnyBackend {
 protected:
  void SetUp() override { set_up_for_processes(); }

  static void on_three_processes(const std::function<void(Rank&, CheckedCaller&)>& body) {
    on_processes(3, [&](int id, ncclComm_t comm) {
      const Watchdog watchdog("windows on rank " + std::to_string(id));
      Rank rank(on_gpu(), 4 * pair_room, nullptr);
      rank.id = id;
      rank.ranks = 3;
      rank.comm = comm;
      CheckedCaller caller(rank);
      body(rank, caller);
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, Windows, testing::Values(RanksAs::processes, RanksAs::gpu), name_of_setting);

ncclWindow_t register_window(const Rank& rank, void* memory, Bytes bytes) {
  ncclWindow_t window = nullptr;
  EXPECT_EQ(ncclCommWindowRegister(rank.comm, memory, bytes, &window, NCCL_WIN_COLL_SYMMETRIC), ncclSuccess)
      << ncclGetLastError(nullptr);
  return window;
}

/// Makes every large call with its buffers a page into these rooms.
void call_in(const Rank& rank, CheckedCaller& caller, std::byte* input_room, std::byte* output_room) {
  for (const TestCall& call : large_calls(rank.ranks, DataType::f32)) {
    caller.out_of_place(call, input_room + page, output_room + page);
  }
}

void call_in(const Rank& rank, CheckedCaller& caller, std::byte* pair) {
  call_in(rank, caller, pair, pair + buffer_room);
}

TEST_P(Windows, LargeCallsAreDirectOnlyWhileTheirWindowIsRegistered) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    std::byte* pair = rank.reserve(pair_room);
    const auto expect_direct = [&](bool expected) {
      for (const TestCall& call : large_calls(rank.ranks, DataType::f32)) {
        if (call.by_messages) continue;  // A sender that comes early stages what it can.
        EXPECT_EQ(goes_direct(rank, [&] { caller.out_of_place(call, pair + page, pair + buffer_room + page); }),
                  expected)
            << call.description();
      }
    };
    expect_direct(false);
    ncclWindow_t window = register_window(rank, pair, pair_room);
    expect_direct(true);
    ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
    expect_direct(false);
  });
}

TEST_P(Windows, EachRankHasItsOwnOffsets) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    rank.reserve(rank.id * page);
    std::byte* memory = rank.reserve(pair_room + rank.id * page);
    ncclWindow_t window = register_window(rank, memory, pair_room + rank.id * page);
    for (const auto& [type, step] : {std::pair(DataType::f32, page + 16), std::pair(DataType::bf16, page + 2)}) {
      std::byte* input = memory + page + rank.id * step;
      std::byte* output = memory + buffer_room + (rank.ranks - rank.id) * step;
      for (const TestCall& call : large_calls(rank.ranks, type)) {
        caller.out_of_place(call, input, output);
        if (call.by_messages) continue;
        caller.in_place(call, input);
        rank.id == 1 ? caller.in_place(call, output) : caller.out_of_place(call, input, output);
      }
    }
    ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
  });
}

TEST_P(Windows, OneRanksBufferMayLieOutside) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    std::byte* first = rank.reserve(pair_room);
    std::byte* second = first + buffer_room;
    std::byte* outside = rank.reserve(pair_room);
    std::byte* across_the_end = outside - buffer_room / 2;
    register_window(rank, first, pair_room);
    call_in(rank, caller, rank.id == 2 ? outside : first, second);
    call_in(rank, caller, first, rank.id == 0 ? outside : second);
    call_in(rank, caller, first, rank.id == 1 ? across_the_end : second);
    call_in(rank, caller, first, second);
  });
}

TEST_P(Windows, InputAndOutputMayLieInTwoThatOneGroupRegistered) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    Rank other(on_gpu(), buffer_room, nullptr);
    const std::array rooms = {rank.reserve(buffer_room), other.reserve(buffer_room)};
    std::array<ncclWindow_t, 2> windows{};
    ASSERT_NCCL(ncclGroupStart());
    for (const int index : {0, 1}) {
      ASSERT_NCCL(ncclCommWindowRegister(rank.comm, rooms[index], buffer_room, &windows[index], NCCL_WIN_DEFAULT));
    }
    ASSERT_NCCL(ncclGroupEnd());
    call_in(rank, caller, rooms[rank.id % 2], rooms[1 - rank.id % 2]);
    for (ncclWindow_t window : windows) ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
  });
}

TEST_P(Windows, OneRankMayDeregisterAlone) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    std::byte* older = rank.reserve(pair_room);
    ncclWindow_t window = register_window(rank, older, pair_room);
    call_in(rank, caller, older);
    if (rank.id == 1) {
      ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
    }
    call_in(rank, caller, older);

    std::byte* newer = rank.reserve(pair_room);
    register_window(rank, newer, pair_room);
    call_in(rank, caller, newer);
    call_in(rank, caller, rank.id == 1 ? newer : older);
  });
}

// New memory tends to get the old one's address, while peers may still have the old one mapped.
TEST_P(Windows, MemoryMayBeFreedAndReplaced) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    for (int generation = 0; generation < 3; ++generation) {
      Rank owner(on_gpu(), pair_room, nullptr);
      std::byte* memory = owner.reserve(pair_room);
      ncclWindow_t window = register_window(rank, memory, pair_room);
      call_in(rank, caller, memory);
      ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
    }
  });
}

TEST_P(Windows, AnOldOneDoesNotStandForNewMemoryAtItsAddress) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    for (int generation = 0; generation < 4; ++generation) {
      Rank owner(on_gpu(), pair_room, nullptr);
      std::byte* memory = owner.reserve(pair_room);
      call_in(rank, caller, memory);
      ASSERT_NCCL(ncclGroupStart());
      ncclWindow_t window = register_window(rank, memory, pair_room);
      if (generation % 2 == 0) ncclCommWindowDeregister(rank.comm, window);
      ASSERT_NCCL(ncclGroupEnd());
      EXPECT_EQ(goes_direct(rank, [&] { call_in(rank, caller, memory); }), generation % 2 != 0);
    }
  });
}

TEST_P(Windows, RevokingEndsARegistrationThatWaits) {
  on_three_processes([](Rank& rank, CheckedCaller& /*caller*/) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclComm_t comm = nullptr;
    ASSERT_NCCL(ncclCommSplit(rank.comm, 0, rank.id, &comm, &config));
    if (rank.id == 0) {
      ncclWindow_t window = nullptr;
      EXPECT_EQ(ncclCommWindowRegister(comm, rank.reserve(pair_room), pair_room, &window, 0), ncclInProgress);
      ncclResult_t state = ncclCommRevoke(comm, NCCL_REVOKE_DEFAULT);
      while (state == ncclInProgress && ncclCommGetAsyncError(comm, &state) == ncclSuccess) std::this_thread::yield();
      EXPECT_EQ(state, ncclSuccess);
    }
    EXPECT_EQ(sum_over(rank.comm, rank, 1), rank.ranks);
    ASSERT_NCCL(ncclCommAbort(comm));
  });
}

TEST_P(Windows, ThereMayBeHundreds) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    constexpr int count = 400;
    const std::array roomy = {0, count / 2, count - 1};
    std::vector<void*> memories(count);
    std::vector<ncclWindow_t> windows;
    for (int index = 0; index < count; ++index) {
      const Bytes bytes = std::ranges::count(roomy, index) > 0 ? pair_room : page;
      ASSERT_NCCL(ncclMemAlloc(&memories[index], bytes));
      windows.push_back(register_window(rank, memories[index], bytes));
    }
    for (const int index : roomy) call_in(rank, caller, static_cast<std::byte*>(memories[index]));
    for (ncclWindow_t window : windows) ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
    for (void* memory : memories) ASSERT_NCCL(ncclMemFree(memory));
  });
}

TEST_P(Windows, OrdinaryMemoryMayBeRegistered) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    std::byte* allocated = rank.reserve(pair_room);
    std::vector<std::uint8_t> heap(pair_room);
    alignas(page) std::byte stack[pair_room] = {};
    auto* on_heap = reinterpret_cast<std::byte*>(heap.data());
    for (std::byte* memory : {on_heap, &stack[0], std::array{allocated, on_heap, &stack[0]}.at(rank.id)}) {
      ncclWindow_t window = register_window(rank, memory, pair_room);
      call_in(rank, caller, on_gpu() ? allocated : memory);  // A GPU cannot reach the others.
      ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
    }
  });
}

TEST_P(Windows, RanksMayGiveANullOrEmptyOne) {
  on_three_processes([](Rank& rank, CheckedCaller& caller) {
    std::byte* partly = rank.reserve(pair_room);
    EXPECT_EQ(register_window(rank, nullptr, 0), nullptr);
    ncclWindow_t window = register_window(rank, rank.id == 0 ? nullptr : partly, rank.id == 1 ? 0 : pair_room);
    EXPECT_EQ(window == nullptr, rank.id < 2);
    call_in(rank, caller, partly);

    std::byte* wholly = rank.reserve(pair_room);
    register_window(rank, wholly, pair_room);
    call_in(rank, caller, wholly);
    ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
    call_in(rank, caller, wholly);
  });
}

}  // namespace
}  // namespace tutti
