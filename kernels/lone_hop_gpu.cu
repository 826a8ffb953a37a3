#include "kernels/entry_points.hpp"
#include "kernels/gather.hpp"
#include "kernels/hop_launch.hpp"
#include "kernels/phase.hpp"
#include "kernels/tile.hpp"

namespace tutti::kernels {
namespace {

/// One thread's part in a LoneHop: one unit, for one rank. It needs no loop and no program, and that matters, since
/// such a call's time is mostly that of the instructions that one warp runs once.
class HopThread {
 public:
  TUTTI_INLINE explicit HopThread(const LoneHop& call)
      : call_(call),
        site_(call.site),
        peer_(thread_index() * call.row_reciprocal >> 20),
        unit_(thread_index() - peer_ * call.row_threads),
        row_(call.rows[peer_]),
        at_(blockIdx.x * call.piece_bytes + Format::offset_of(unit_)),
        is_own_(peer_ == site_.rank) {}

  TUTTI_INLINE void run(Vector* operands) {
    const std::uint32_t left = left_of(row_.bytes);
    const bool in_own_block = left_of(call_.own_bytes) > 0;
    await_earlier_kernels();
    const RingPosition position = load_position(call_.rings, blockIdx.x);
    Vector vector{};
    if (left > 0 && row_.from != nullptr)
      vector = contribution_of(load_ragged(row_.from + at_, left), call_.arithmetic);
    signature_ = position.history + call_.signature;
    first_unit_ = position.units + blockIdx.x * call_.piece_units;
    if (left > 0 && row_.from != nullptr && !is_own_) send(0, vector);

    // The books are kept while the data is on its way.
    const Phase<Protocol::ll> phase(call_.rings, position.units, gridDim.x * call_.piece_units);
    const bool is_clerk = blockIdx.x == 0 && unit_ < warp_width;
    const std::uint32_t consumed = is_clerk ? open_books(phase) : 0;

    const bool reduces = call_.kind != HopShape::copies;
    const bool receives = in_own_block && !is_own_ && (reduces || row_.to != nullptr);
    const bool has_room = !is_clerk || is_own_ || close_books(phase, consumed);
    const bool alive = (!receives || receive(0, vector)) && has_room;
    if (reduces) operands[thread_index()] = vector;
    if (!barrier_all(alive)) return;
    if (call_.kind != HopShape::reduces_and_shares) admit_next_kernel();
    if (peer_ == (site_.rank == 0 ? 1 : 0))
      phase.save_end(signature_, {blockIdx.x, gridDim.x}, {unit_, call_.row_threads});
    if (reduces && is_own_ && in_own_block) vector = reduce(operands);

    if (call_.kind == HopShape::reduces_and_shares) {
      if (is_own_) operands[thread_index()] = vector;
      barrier();
      const std::uint32_t second = call_.piece_units / 2;
      if (!is_own_ && in_own_block) send(second, operands[site_.rank * call_.row_threads + unit_]);
      if (!warp_all(is_own_ || left == 0 || receive(second, vector))) return;
    }
    if (row_.to != nullptr) store_in_row(row_.to + at_, left, vector);
  }

 private:
  using Format = Lines<Protocol::ll>;

  /// From this thread's unit to the end of its piece of a block.
  TUTTI_INLINE std::uint32_t left_of(std::uint32_t block_bytes) const {
    const std::uint32_t end = least((blockIdx.x + 1) * call_.piece_bytes, block_bytes);
    return at_ < end ? end - at_ : 0;
  }
  TUTTI_INLINE std::uint32_t in_ring(std::uint32_t part) const {
    return (first_unit_ + part + unit_) & (call_.rings.units - 1);
  }
  TUTTI_INLINE Flags flags() const { return flags_at(first_unit_, call_.rings.units, signature_); }

  TUTTI_INLINE void send(std::uint32_t part, Vector vector) const {
    Format::store(site_.slot_in(row_.boxes.outgoing, 0), in_ring(part), vector, flags());
  }

  TUTTI_INLINE bool receive(std::uint32_t part, Vector& vector) const {
    const auto load = [&] { return Format::load(site_.slot_in(row_.boxes.incoming, 0), in_ring(part)); };
    return take_unit(site_, peer_, load, flags(), vector, [] { return false; });
  }

  TUTTI_INLINE Vector reduce(const Vector* operands) const {
    const std::uint32_t ranks = least(site_.ranks, +max_lone_hop_ranks);
    Vector batch[1][max_lone_hop_ranks] = {};
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < max_lone_hop_ranks; ++i) {
      if (i >= 2 && i >= ranks) break;
      batch[0][i] = operands[i * call_.row_threads + unit_];
    }
    Partial unused;
    Vector result[1] = {};
    fold(call_.arithmetic, {0, ranks, true}, batch, unused, result);
    return result[0];
  }

  TUTTI_INLINE std::uint32_t load_consumed() const {
    return load_flag(&site_.signals_in(row_.boxes.incoming, 0)->consumed);
  }

  TUTTI_INLINE std::uint32_t open_books(const Phase<Protocol::ll>& phase) const {
    if (is_own_) {
      relay_disagreement(site_.header, site_.status);  // A rank that only sends may never wait long enough to look.
      return 0;
    }
    if (unit_ == 0) {
      phase.begin(*site_.signals_in(row_.boxes.outgoing, 0));
      const std::uint32_t shared = call_.kind == HopShape::reduces_and_shares ? call_.own_bytes : 0;
      if (row_.from != nullptr) count_bytes(&site_.counters[peer_].bytes_sent, row_.bytes + shared);
    }
    return load_consumed();
  }

  TUTTI_INLINE bool close_books(const Phase<Protocol::ll>& phase, std::uint32_t consumed) const {
    if (!phase.leaves_room(consumed) && !wait_until(site_, [&] { return phase.leaves_room(load_consumed()); }))
      return false;
    if (phase.wipes()) phase.wipe(site_.slot_in(row_.boxes.outgoing, 0), {unit_, warp_width});
    return true;
  }

  const LoneHop& call_;
  const Site& site_;
  std::uint32_t peer_;
  std::uint32_t unit_;
  HopRow row_;
  std::uint32_t at_;
  bool is_own_;
  std::uint32_t first_unit_ = 0;
  std::uint32_t signature_ = 0;
};

__global__ void __launch_bounds__(max_lone_hop_threads, 1) run_lone_hop(const LoneHop call, std::uint64_t* finished) {
  __shared__ Vector operands[max_lone_hop_threads];
  HopThread(call).run(operands);
  finish_block(finished);
}

}  // namespace

const void* gpu_lone_hop_kernel() {
  return reinterpret_cast<const void*>(run_lone_hop);
}

}  // namespace tutti::kernels
