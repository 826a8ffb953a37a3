#include "validation/bench.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <numeric>
#include <thread>

namespace tutti {
namespace {

constexpr Bytes guard_bytes = 256;
constexpr Bytes widest_element = 8;
constexpr std::byte poison{0xa5};

/// Releases a process's ranks within a microsecond of each other, which a sleeping barrier does not.
class StartingLine {
 public:
  explicit StartingLine(int ranks) : ranks_(ranks) {}

  void wait() {
    const int goal = (arrivals_++ / ranks_ + 1) * ranks_;
    while (arrivals_ < goal && !called_off_) std::this_thread::yield();
  }
  void call_off() { called_off_ = true; }

 private:
  int ranks_;
  std::atomic<int> arrivals_ = 0;
  std::atomic<bool> called_off_ = false;
};

std::uint64_t count_changed(BenchDevice& device, const std::byte* guard) {
  std::array<std::byte, guard_bytes> bytes{};
  device.copy(bytes.data(), guard, guard_bytes);
  return guard_bytes - std::ranges::count(bytes, poison);
}

/// Gives a peer library Tutti's own cap on thread blocks, and keeps it off the network where there is one node.
void prepare_peer_environment(const Team& team, const TeamCommunicator& tutti) {
  setenv("NCCL_MAX_CTAS", std::to_string(tutti.max_channels()).c_str(), 0);
  setenv("NCCL_RAS_ENABLE", "0", 0);
  if (team.nodes() > 1) return;
  setenv("NCCL_SOCKET_IFNAME", "lo", 0);
  setenv("NCCL_IB_DISABLE", "1", 0);
}

}  // namespace

Bench::Bench(const Team& team, Bytes largest, BenchMethod method, const std::optional<std::string>& peer_library)
    : team_(team),
      method_(method),
      capacity_(std::max(largest, widest_element * team.ranks())),
      memory_(team.ranks()),
      tutti_(team, CollectiveLibrary::own()) {
  const Bytes bytes = capacity_ + 2 * guard_bytes + method.offset * widest_element;
  std::optional<CollectiveLibrary> peer;
  team.succeed_together([&] {
    team.run([&](int rank) { memory_[rank] = {team.device(rank).allocate(bytes), team.device(rank).allocate(bytes)}; });
    if (!peer_library) return;
    prepare_peer_environment(team, tutti_);
    peer.emplace(*peer_library);
  });
  if (peer) peer_ = std::make_unique<TeamCommunicator>(team, *peer);
}

Bench::Buffers Bench::buffers(int rank, const Call& call, bool in_place) const {
  const Bytes shift = guard_bytes + method_.offset * size_of(call.type);
  std::byte* output = memory_[rank].output + shift;
  if (!in_place) return {memory_[rank].input + shift, output};
  const Bytes own_block = rank * call.count_bytes();
  const int ranks = team_.ranks();
  return {output + (call.input_bytes(ranks) < call.size(ranks) ? own_block : 0),
          output + (call.output_bytes(ranks) < call.size(ranks) ? own_block : 0)};
}

void Bench::prepare(const Call& call, bool in_place) {
  const Bytes bytes = call.size(team_.ranks());
  if (bytes > capacity_) throw std::logic_error("the call is larger than the benchmark's buffers");
  pattern_.emplace(call, team_.ranks(), ++seed_);
  team_.run([&](int rank) {
    BenchDevice& device = team_.device(rank);
    device.fill(buffers(rank, call, false).output - guard_bytes, poison, bytes + 2 * guard_bytes);
    pattern_->write_input(rank, device, buffers(rank, call, in_place).input);
  });
}

std::uint64_t Bench::count_wrong(const Call& call, bool in_place) {
  std::atomic<std::uint64_t> wrong = 0;
  team_.run([&](int rank) {
    BenchDevice& device = team_.device(rank);
    const bool has_output = call.has_output(rank);
    if (has_output) wrong += pattern_->count_wrong(rank, device, buffers(rank, call, in_place).output);

    const std::byte* begin = buffers(rank, call, false).output;
    const Bytes written = has_output ? call.output_bytes(team_.ranks()) : 0;
    const std::byte* end = begin + (in_place ? call.size(team_.ranks()) : written);
    wrong += count_changed(device, begin - guard_bytes) + count_changed(device, end);
  });
  const std::vector<std::uint64_t> counts = team_.from_each_process(wrong.load());
  return std::reduce(counts.begin(), counts.end());
}

std::vector<std::function<void()>> Bench::batch(const TeamCommunicator& comm, const Call& call, bool in_place,
                                                int calls, bool graph) const {
  std::vector<std::function<void()>> batches(team_.ranks());
  team_.run([&](int rank) {
    batches[rank] = [&comm, rank, call, calls, memory = buffers(rank, call, in_place)] {
      for (int i = 0; i < calls; ++i) comm.call(rank, call, memory.input, memory.output);
    };
    if (graph) batches[rank] = team_.device(rank).capture(batches[rank]);
  });
  return batches;
}

void Bench::run_once(const std::vector<std::function<void()>>& batches) const {
  team_.run([&](int rank) {
    batches[rank]();
    team_.device(rank).synchronize();
  });
}

std::uint64_t Bench::check(const Call& call, bool in_place) {
  prepare(call, in_place);
  run_once(batch(tutti_, call, in_place, 1, method_.graph));
  return count_wrong(call, in_place);
}

Seconds Bench::time(const TeamCommunicator& comm, const Call& call, bool in_place) const {
  using Clock = std::chrono::steady_clock;
  const Bytes batch_bytes = team_.backend() == BenchBackend::host ? 8 << 20 : 512 << 20;
  const int calls = method_.calls_per_batch.value_or(
      static_cast<int>(std::clamp<Bytes>(batch_bytes / (call.size(team_.ranks()) + 1), 3, 200)));
  run_once(batch(comm, call, in_place, method_.warm_up_calls, false));
  const auto batches = batch(comm, call, in_place, calls, method_.graph);
  if (method_.graph) run_once(batches);

  std::vector<std::vector<Seconds>> times(method_.batches, std::vector<Seconds>(team_.ranks()));
  StartingLine line(team_.own_ranks());
  team_.run([&](int rank) {
    try {
      for (std::vector<Seconds>& batch_times : times) {
        team_.wait_for_other_processes();
        line.wait();
        const Clock::time_point start = Clock::now();
        batches[rank]();
        team_.device(rank).synchronize();
        batch_times[rank] = Clock::now() - start;
      }
    } catch (const std::exception&) {
      line.call_off();
      throw;
    }
  });
  std::vector<Seconds> slowest(times.size());
  std::ranges::transform(times, slowest.begin(), [&](const auto& ranks) {
    return std::ranges::max(team_.from_each_process(std::ranges::max(ranks)));
  });
  std::ranges::sort(slowest);
  return slowest[slowest.size() / 2] / calls;
}

BenchResult Bench::measure(const Call& call, Bytes size) {
  BenchResult result{size, call.at_size(size, team_.ranks())};
  const Call& sized = result.call;

  prepare(sized, false);
  result.out_of_place.time = time(tutti_, sized, false);
  result.out_of_place.wrong = count_wrong(sized, false);
  if (peer_) result.peer_time = time(*peer_, sized, false);

  // Calls in place change their own input, so the one that is checked comes afterwards, on fresh data.
  result.in_place.time = time(tutti_, sized, true);
  result.in_place.wrong = check(sized, true);
  if (sized.count > 0) result.choice = tutti_.last_choice();
  return result;
}

}  // namespace tutti
