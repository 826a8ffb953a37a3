#include "validation/checkup/path_timer.hpp"

#include "models/hash.hpp"
#include "validation/test_pattern.hpp"

namespace tutti::checkup {
namespace {

/// Enough to hide the wait for the stream.
constexpr int exchanges_for_latency = 8;
constexpr int idle = -1;

Call exchange_of(Bytes bytes) {
  return {.collective = Collective::sendrecv, .type = DataType::u8, .count = bytes};
}

}  // namespace

PathTimer::PathTimer(const Team& team, const TeamCommunicator& communicator, Bytes size)
    : team_(team), communicator_(communicator), size_(size), buffers_(team.ranks()) {
  const auto allocate = [&](int rank) { return team.device(rank).allocate(std::max(size, latency_bytes)); };
  team.succeed_together([&] { team.run([&](int rank) { buffers_[rank] = {allocate(rank), allocate(rank)}; }); });
}

std::vector<PathTimer::Result> PathTimer::time(std::span<const Pair> pairs) {
  const std::vector<Best> small = time_size(pairs, latency_bytes, exchanges_for_latency);
  const std::vector<Best> large = time_size(pairs, size_, 1);
  std::vector<Result> results;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    results.push_back({{small[index].time, large[index].time}, small[index].wrong + large[index].wrong});
  }
  return results;
}

// Writing, timing and checking each wait for all ranks, since on a shared GPU one might hold up another's launch.
std::vector<PathTimer::Best> PathTimer::time_size(std::span<const Pair> pairs, Bytes bytes, int exchanges) {
  std::vector<int> peers(team_.ranks(), idle);
  for (const auto [low, high] : pairs) {
    peers[low] = high;
    peers[high] = low;
  }
  const auto on_busy_ranks = [&](const std::function<void(int rank, int peer)>& work) {
    team_.run([&](int rank) {
      if (peers[rank] != idle) work(rank, peers[rank]);
    });
  };
  ++seed_;
  const auto pattern_of = [&](int rank, int peer) {
    return TestPattern(exchange_of(bytes), 2, hash_of(seed_, std::min(rank, peer)));
  };

  std::vector<Laps> laps(team_.ranks());
  on_busy_ranks([&](int rank, int peer) {
    team_.device(rank).fill(buffers_[rank].output, std::byte{0}, bytes);
    pattern_of(rank, peer).write_input(rank < peer ? 0 : 1, team_.device(rank), buffers_[rank].input);
  });
  team_.wait_for_other_processes();
  on_busy_ranks([&](int rank, int peer) {
    for (Seconds& time : laps[rank].times) time = exchange(rank, peer, bytes, exchanges);
  });
  on_busy_ranks([&](int rank, int peer) {
    laps[rank].wrong =
        pattern_of(rank, peer).count_wrong(rank < peer ? 0 : 1, team_.device(rank), buffers_[rank].output);
  });
  if (team_.own_ranks() < team_.ranks()) laps = team_.from_each_process(laps[team_.first_rank()]);

  std::vector<Best> bests;
  for (const auto [low, high] : pairs) {
    Best& best = bests.emplace_back(Best{Seconds::max(), laps[low].wrong + laps[high].wrong});
    // The rank that starts later finds data waiting, so only the longer of the two times is a whole exchange.
    for (int lap = 0; lap < repeats; ++lap) {
      best.time = std::min(best.time, std::max(laps[low].times[lap], laps[high].times[lap]));
    }
  }
  return bests;
}

Seconds PathTimer::exchange(int rank, int peer, Bytes bytes, int times) const {
  BenchDevice& device = team_.device(rank);
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < times; ++done) {
    communicator_.library().exchange(exchange_of(bytes), buffers_[rank].input, peer, buffers_[rank].output, peer,
                                     communicator_.handle(rank), device.stream());
  }
  device.synchronize();
  return Seconds(std::chrono::steady_clock::now() - start) / times;
}

}  // namespace tutti::checkup
