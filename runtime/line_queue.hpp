#pragma once

#include <memory>
#include <vector>

#include "runtime/backend.hpp"

namespace tutti {

/// Gathers collectives of the low-latency protocols into as few launches as it can. A call that touches what an
/// earlier one writes, or writes what it reads, begins a new phase.
class LineQueue {
 public:
  using Calls = kernels::LineCalls<kernels::max_line_calls>;

  /// What a call needs beside its own parameters.
  struct Needs {
    Bytes input_bytes;  ///< 0 where this rank has none.
    Bytes output_bytes;
    std::uint32_t threads;
  };

  /// `backend` must outlast the queue.
  LineQueue(Backend& backend, std::uint32_t most_blocks) : backend_(backend), most_blocks_(most_blocks) {}

  /// Where a protocol's launch is described, all but its calls.
  Calls& launch_of(Protocol protocol) { return *launches_.at(protocol == Protocol::ll ? 0 : 1); }
  /// The launch goes on the stream of its first call.
  void add(Protocol protocol, const kernels::LineCall& call, const Needs& needs, cudaStream_t stream);
  void flush();
  /// Forgets the calls that have not been launched.
  void clear() { count_ = 0; }

 private:
  struct Range {
    std::uintptr_t begin = UINTPTR_MAX;
    std::uintptr_t end = 0;

    [[nodiscard]] bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
    void cover(Range other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  };
  struct Footprint {
    Range reads;
    Range writes;

    [[nodiscard]] bool conflicts_with(const Footprint& other) const {
      return writes.overlaps(other.writes) || writes.overlaps(other.reads) || reads.overlaps(other.writes);
    }
  };

  [[nodiscard]] bool joins_phase(const kernels::LineCall& call, const Footprint& footprint);

  Backend& backend_;
  std::uint32_t most_blocks_;
  std::array<std::unique_ptr<Calls>, 2> launches_ = {std::make_unique<Calls>(), std::make_unique<Calls>()};
  std::array<Footprint, kernels::max_line_calls> footprints_;

  Protocol protocol_ = Protocol::ll;
  cudaStream_t stream_ = nullptr;
  std::uint32_t count_ = 0;
  std::uint32_t team_ = 0;
  std::uint32_t threads_ = 0;
  std::uint32_t widest_phase_ = 0;

  std::uint32_t phase_start_ = 0;
  std::uint64_t phase_units_ = 0;
  Footprint phase_footprint_;  // Covers those of all its calls.
};

}  // namespace tutti
