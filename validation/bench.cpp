#include "validation/bench.hpp"

#include <cstdlib>

namespace tutti {

std::optional<CollectiveLibrary> load_peer(const Team& team, const std::optional<std::string>& path) {
  std::optional<CollectiveLibrary> peer;
  team.succeed_together([&] {
    if (!path) return;
    setenv("NCCL_RAS_ENABLE", "0", 0);
    if (team.nodes() == 1) {
      setenv("NCCL_SOCKET_IFNAME", "lo", 0);
      setenv("NCCL_IB_DISABLE", "1", 0);
    }
    peer.emplace(*path);
  });
  return peer;
}

Bench::Bench(const Team& team, Bytes largest, BenchMethod method, const std::optional<std::string>& peer_library)
    : team_(team),
      method_(method),
      tutti_(team, CollectiveLibrary::own(), {.standard_api = peer_library.has_value()}),
      buffers_(team, largest, method.offset) {
  const std::optional<CollectiveLibrary> peer = load_peer(team, peer_library);
  if (!peer) return;
  const CommunicatorOptions alike{.max_blocks = tutti_.max_channels(), .standard_api = true};
  peer_ = std::make_unique<TeamCommunicator>(team, *peer, alike);
}

TimedWork Bench::work(const TeamCommunicator& comm, const Call& call) const {
  return {[this, &comm, call](int rank) {
            const BenchBuffers::Pair memory = buffers_.of(rank);
            comm.call(rank, call, memory.input, memory.output);
          },
          calls_per_round(team_, call.size(team_.ranks()))};
}

std::uint64_t Bench::check(const Call& call, bool in_place) {
  buffers_.load({call, in_place, method_.offset});
  const TimedWork once = work(tutti_, call);
  std::vector<std::function<void()>> calls(team_.ranks());
  team_.run([&](int rank) {
    calls[rank] = [&once, rank] { once.call(rank); };
    if (method_.graph) calls[rank] = team_.device(rank).capture(calls[rank]);
  });
  team_.run([&](int rank) {
    calls[rank]();
    team_.device(rank).synchronize();
  });
  return buffers_.count_wrong();
}

BenchResult Bench::measure(const Call& call, Bytes size) {
  BenchResult result{size, call.at_size(size, team_.ranks())};
  const Call& sized = result.call;

  buffers_.load({sized, false, method_.offset});
  result.out_of_place.time = time_per_call(team_, method_, work(tutti_, sized));
  result.out_of_place.wrong = buffers_.count_wrong();
  if (peer_) result.peer_time = time_per_call(team_, method_, work(*peer_, sized));

  // Calls in place change their own input, so the one that is checked is apart from those that are timed.
  result.in_place.wrong = check(sized, true);
  result.in_place.time = time_per_call(team_, method_, work(tutti_, sized));
  result.choice = tutti_.choice_for(sized);
  return result;
}

}  // namespace tutti
