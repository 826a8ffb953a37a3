#pragma once

#include <memory>

#include "runtime/transports.hpp"

namespace tutti {

/// Gathers hops into as few launches as it can. A call that touches what an earlier one writes, or writes what it
/// reads, begins a phase that waits for it.
class HopQueue {
 public:
  /// `backend` and `transports` must outlast the queue.
  HopQueue(Backend& backend, const Transports& transports, const kernels::Site& site, const kernels::Rings& rings);

  /// The queue fills in what concerns the phase. A launch goes on the stream of its first call.
  void add(const kernels::HopCall& call, Bytes input_bytes, Bytes output_bytes, cudaStream_t stream);
  /// A launch goes by the mark of its last call.
  void mark(std::uint32_t call) { group_->site.call = call; }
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

  [[nodiscard]] bool depends_on_unfinished(const Footprint& footprint) const;
  bool try_alone(const kernels::HopCall& call);

  Backend& backend_;
  const Transports& transports_;
  const Backend::Limits limits_;
  std::unique_ptr<kernels::HopGroup<kernels::max_hop_calls>> group_;
  std::array<Footprint, kernels::max_hop_calls> footprints_;
  cudaStream_t stream_ = nullptr;
  std::uint32_t count_ = 0;
  std::uint32_t most_items_ = 0;
  std::uint32_t phase_start_ = 0;
  // The calls since the last phase that waits for all before it, and what covers their footprints.
  std::uint32_t first_unfinished_ = 0;
  Footprint unfinished_;
};

}  // namespace tutti
