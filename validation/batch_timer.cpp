#include "validation/batch_timer.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

namespace tutti {
namespace {

/// Starting and ending a batch takes some 15 microseconds.
constexpr Seconds shortest_batch = Microseconds(1500);
constexpr Seconds time_for_batches = Microseconds(150'000);
constexpr int usual_warm_up_calls = 5;
/// A rank whose stream is full might hold up the launches that its kernels are waiting for.
constexpr int most_queued_calls = 500;

struct CalledOff {};

/// Times all ranks from a common start. They spin for it, as a sleeping barrier would release them far apart.
class Race {
 public:
  explicit Race(const Team& team) : team_(team), times_(team.own_ranks()) {}

  /// Throws CalledOff once another rank has failed.
  void line_up() {
    const int ranks = team_.own_ranks();
    const int goal = (arrivals_++ / ranks + 1) * ranks;
    while (arrivals_ < goal) {
      if (called_off_) throw CalledOff();
      std::this_thread::yield();
    }
    // A process that waited long for the first may have gone to sleep.
    team_.wait_for_other_processes();
    team_.wait_for_other_processes();
  }

  void call_off() { called_off_ = true; }

  /// Every rank gets the slowest one's time.
  Seconds run(int rank, const std::function<void()>& round, int rounds) {
    using Clock = std::chrono::steady_clock;
    BenchDevice& device = team_.device(rank);
    line_up();
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < rounds; ++i) round();
    device.synchronize();
    times_[rank - team_.first_rank()] = Clock::now() - start;
    line_up();
    return std::ranges::max(team_.from_each_process(std::ranges::max(times_)));
  }

 private:
  const Team& team_;
  std::vector<Seconds> times_;
  std::atomic<int> arrivals_ = 0;
  std::atomic<bool> called_off_ = false;
};

/// An odd number, so that there is a median, unless all fit.
int batches_that_fit(Seconds batch, const TimedWork& work) {
  const int fit =
      static_cast<int>(std::clamp<double>(time_for_batches / batch, work.fewest_batches, work.most_batches));
  return fit == work.most_batches ? fit : fit - (fit + 1) % 2;
}

std::vector<Seconds> time_rounds(Race& race, int rank, const BenchMethod& method, const TimedWork& work,
                                 const std::function<void()>& round, int most_rounds) {
  const Seconds trial = std::max<Seconds>(race.run(rank, round, 1), Microseconds(1));
  const int rounds = std::min(most_rounds, static_cast<int>(std::ceil(shortest_batch / trial)));
  std::vector<Seconds> times(method.batches.value_or(batches_that_fit(trial, work)));
  for (int batch = 0; batch < std::ssize(times); ++batch) {
    if (work.before_batch) work.before_batch(rank, batch);
    times[batch] = race.run(rank, round, rounds) / rounds;
  }
  return times;
}

}  // namespace

int calls_per_round(const Team& team, Bytes size) {
  const Bytes round_bytes = team.backend() == BenchBackend::host ? 16 << 20 : 512 << 20;
  return static_cast<int>(std::clamp<Bytes>(round_bytes / std::max<Bytes>(size * team.ranks(), 1), 1, 100));
}

std::vector<Seconds> time_batches(const Team& team, const BenchMethod& method, const TimedWork& work) {
  const int calls = method.calls_per_batch.value_or(work.calls_per_round);
  const int rounds_that_fit = team.backend() == BenchBackend::host ? INT_MAX : std::max(1, most_queued_calls / calls);
  const int most_rounds = method.calls_per_batch ? 1 : rounds_that_fit;
  std::vector<std::function<void()>> rounds(team.ranks());  // Graphs are destroyed only when no rank is running.
  Race race(team);
  std::vector<Seconds> times;
  team.run([&](int rank) {
    const auto repeat = [&work, rank](int count) {
      return [&work, rank, count] {
        for (int i = 0; i < count; ++i) work.call(rank);
      };
    };
    try {
      race.run(rank, repeat(method.warm_up_calls.value_or(std::min(usual_warm_up_calls, calls))), 1);
      rounds[rank] = repeat(calls);
      if (method.graph) {
        rounds[rank] = team.device(rank).capture(rounds[rank]);
        race.run(rank, rounds[rank], 1);
      }
      if (work.after_warm_up) work.after_warm_up(rank);
      const std::vector<Seconds> each_round = time_rounds(race, rank, method, work, rounds[rank], most_rounds);
      if (rank == team.first_rank()) times = each_round;
    } catch (const CalledOff&) {  // The rank that failed says why.
    } catch (const std::exception&) {
      race.call_off();
      throw;
    }
  });
  for (Seconds& time : times) time /= calls;
  return times;
}

Seconds time_per_call(const Team& team, const BenchMethod& method, const TimedWork& work) {
  std::vector<Seconds> times = time_batches(team, method, work);
  std::ranges::sort(times);
  return times.at(times.size() / 2);
}

}  // namespace tutti
