#include "validation/bench_buffers.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace tutti {
namespace {

constexpr Bytes guard_bytes = 256;
constexpr Bytes widest_element = 8;
constexpr std::byte poison{0xa5};

std::uint64_t count_changed(BenchDevice& device, const std::byte* guard) {
  std::array<std::byte, guard_bytes> bytes{};
  device.copy(bytes.data(), guard, guard_bytes);
  return guard_bytes - std::ranges::count(bytes, poison);
}

}  // namespace

BenchBuffers::BenchBuffers(const Team& team, Bytes largest, int largest_offset, const Allocate& allocate)
    : team_(team), capacity_(std::max(largest, widest_element * team.ranks())), memory_(team.ranks()) {
  const Bytes bytes = capacity_ + 2 * guard_bytes + largest_offset * widest_element;
  const auto buffer = [&](int rank) { return allocate ? allocate(rank, bytes) : team.device(rank).allocate(bytes); };
  team.succeed_together([&] { team.run([&](int rank) { memory_[rank] = {buffer(rank), buffer(rank)}; }); });
}

BenchBuffers::Pair BenchBuffers::apart(int rank) const {
  const Bytes shift = guard_bytes + use_.offset * size_of(use_.call.type);
  return {memory_[rank].input + shift, memory_[rank].output + shift};
}

BenchBuffers::Pair BenchBuffers::of(int rank) const {
  if (!use_.in_place) return apart(rank);
  const Call& call = use_.call;
  std::byte* output = apart(rank).output;
  const Bytes own_block = rank * call.count_bytes();
  const int ranks = team_.ranks();
  return {output + (call.input_bytes(ranks) < call.size(ranks) ? own_block : 0),
          output + (call.output_bytes(ranks) < call.size(ranks) ? own_block : 0)};
}

void BenchBuffers::load(const Use& use) {
  if (use.call.size(team_.ranks()) > capacity_) {
    throw std::logic_error("the call is larger than the benchmark's buffers");
  }
  use_ = use;
  pattern_.emplace(use.call, team_.ranks(), ++seed_);
  team_.run([&](int rank) {
    spoil_output(rank);
    pattern_->write_input(rank, team_.device(rank), of(rank).input);
  });
}

void BenchBuffers::spoil_output(int rank) const {
  const int ranks = team_.ranks();
  const Bytes bytes = use_.in_place ? use_.call.size(ranks) : use_.call.output_bytes(ranks);
  team_.device(rank).fill(apart(rank).output - guard_bytes, poison, bytes + 2 * guard_bytes);
}

std::uint64_t BenchBuffers::count_wrong() const {
  const Call& call = use_.call;
  std::atomic<std::uint64_t> wrong = 0;
  team_.run([&](int rank) {
    BenchDevice& device = team_.device(rank);
    const bool has_output = call.has_output(rank);
    if (has_output) wrong += pattern_->count_wrong(rank, device, of(rank).output);

    const std::byte* begin = apart(rank).output;
    const Bytes written = has_output ? call.output_bytes(team_.ranks()) : 0;
    const std::byte* end = begin + (use_.in_place ? call.size(team_.ranks()) : written);
    wrong += count_changed(device, begin - guard_bytes) + count_changed(device, end);
  });
  return team_.sum_over_processes(wrong);
}

}  // namespace tutti
