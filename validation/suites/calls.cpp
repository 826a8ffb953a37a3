// The suite of the API's calls that move no data.
#include <algorithm>

#include "models/statistics.hpp"
#include "validation/suites/duel.hpp"

namespace tutti {
namespace {

/// What one rank has for a round of calls.
struct Caller {
  const CollectiveLibrary& library;
  ncclComm_t comm;
  int rank;
  int ranks;
  void* memory;  ///< From the library.
  Bytes bytes;
};

/// Looks its functions up, and gives what makes the calls.
using Round = std::function<void()> (*)(const Caller&);

struct Family {
  std::string_view name;
  int rounds;
  bool has_sizes;
  Round round;
};

std::function<void()> ask(const Caller& me) {
  return [&me, count = TUTTI_FUNCTION(me.library, ncclCommCount),
          error = TUTTI_FUNCTION(me.library, ncclCommGetAsyncError)] {
    int ranks = 0;
    ncclResult_t state = ncclSuccess;
    me.library.check(count(me.comm, &ranks));
    me.library.check(error(me.comm, &state));
  };
}

std::function<void()> group_nothing(const Caller& me) {
  return [&me] {
    me.library.start_group();
    me.library.end_group();
  };
}

std::function<void()> make_an_operator(const Caller& me) {
  return [&me, create = TUTTI_FUNCTION(me.library, ncclRedOpCreatePreMulSum),
          destroy = TUTTI_FUNCTION(me.library, ncclRedOpDestroy)] {
    float scale = 2;
    ncclRedOp_t op = ncclSum;
    me.library.check(create(&op, &scale, ncclFloat, ncclScalarHostImmediate, me.comm));
    me.library.check(destroy(op, me.comm));
  };
}

std::function<void()> allocate_and_free(const Caller& me) {
  return [&me, take = TUTTI_FUNCTION(me.library, ncclMemAlloc), give = TUTTI_FUNCTION(me.library, ncclMemFree)] {
    void* memory = nullptr;
    me.library.check(take(&memory, me.bytes));
    me.library.check(give(memory));
  };
}

std::function<void()> register_a_buffer(const Caller& me) {
  return [&me, add = TUTTI_FUNCTION(me.library, ncclCommRegister),
          remove = TUTTI_FUNCTION(me.library, ncclCommDeregister)] {
    void* handle = nullptr;
    me.library.check(add(me.comm, me.memory, me.bytes, &handle));
    me.library.check(remove(me.comm, handle));
  };
}

std::function<void()> register_a_window(const Caller& me) {
  return [&me, add = TUTTI_FUNCTION(me.library, ncclCommWindowRegister),
          remove = TUTTI_FUNCTION(me.library, ncclCommWindowDeregister)] {
    ncclWindow_t window = nullptr;
    me.library.check(add(me.comm, me.memory, me.bytes, &window, NCCL_WIN_COLL_SYMMETRIC));
    me.library.check(remove(me.comm, window));
  };
}

void end_child(const Caller& me, ncclComm_t child) {
  me.library.check(TUTTI_FUNCTION(me.library, ncclCommFinalize)(child));
  me.library.check(TUTTI_FUNCTION(me.library, ncclCommDestroy)(child));
}

std::function<void()> split_in_two(const Caller& me) {
  return [&me] {
    ncclComm_t child = nullptr;
    me.library.check(TUTTI_FUNCTION(me.library, ncclCommSplit)(me.comm, me.rank % 2, me.rank, &child, nullptr));
    end_child(me, child);
  };
}

std::function<void()> shrink_by_one(const Caller& me) {
  return [&me] {
    int last = me.ranks - 1;
    if (me.rank == last) return;
    ncclComm_t child = nullptr;
    me.library.check(
        TUTTI_FUNCTION(me.library, ncclCommShrink)(me.comm, &last, 1, &child, nullptr, NCCL_SHRINK_DEFAULT));
    end_child(me, child);
  };
}

constexpr std::array<Family, 8> families = {{{"queries", 20'000, false, ask},
                                             {"empty_group", 20'000, false, group_nothing},
                                             {"operator", 20'000, false, make_an_operator},
                                             {"allocate", 3, true, allocate_and_free},
                                             {"register", 50, true, register_a_buffer},
                                             {"window", 3, true, register_a_window},
                                             {"split", 1, false, split_in_two},
                                             {"shrink", 1, false, shrink_by_one}}};

/// The slowest rank's time for a round, at the median of three batches.
Seconds time_of(const Family& family, const Team& team, const TeamCommunicator& comm, Bytes bytes) {
  using Clock = std::chrono::steady_clock;
  Windows memory(team, comm);
  std::vector<void*> buffers(team.ranks());
  if (bytes > 0) team.run([&](int rank) { buffers[rank] = memory.allocate(rank, bytes); });
  std::vector<Seconds> batches(3);
  for (Seconds& batch : batches) {
    std::vector<Seconds> times(team.ranks());
    team.run([&](int rank) {
      const Caller me{comm.library(), comm.handle(rank), rank, team.ranks(), buffers[rank], bytes};
      const std::function<void()> round = family.round(me);
      const Clock::time_point start = Clock::now();
      for (int done = 0; done < family.rounds; ++done) round();
      times[rank] = Seconds(Clock::now() - start) / family.rounds;
    });
    batch = std::ranges::max(team.from_each_process(std::ranges::max(times)));
  }
  return median_of(batches);
}

}  // namespace

void run_calls_suite(Session& session) {
  constexpr Bytes page = NCCL_WIN_REQUIRED_ALIGNMENT;
  const std::vector<Bytes> sizes = session.sizes({3 << 20, 300 << 20});
  for (const int ranks : session.rank_counts({4})) {
    const Team& team = session.team(ranks);
    const TeamCommunicator tutti(team, session.own_library(), {block_cap(team)});
    const TeamCommunicator peer(team, session.peer_library(), {block_cap(team)});
    for (const Family& family : families) {
      for (const Bytes size : family.has_sizes ? sizes : std::vector<Bytes>{0}) {
        const Bytes bytes = divide_up(size, page) * page;
        session.report(Cell{.ranks = ranks,
                            .size = size,
                            .variant = family.name,
                            .tutti = {time_of(family, team, tutti, bytes)},
                            .peer = Cell::Run{time_of(family, team, peer, bytes)}});
      }
    }
  }
}

}  // namespace tutti
