#include "kernels/entry_points.hpp"
#include "kernels/phase.hpp"
#include "kernels/ragged.hpp"
#include "kernels/reduction.hpp"
#include "kernels/waiting.hpp"

// LL for a lone call in which all data makes one hop. A thread has one unit for one rank, and so needs no loop and no
// program: the time of such a call is mostly that of the instructions that one warp runs once.
namespace tutti::kernels {
namespace {

using Format = Lines<Protocol::ll>;

TUTTI_INLINE void hop(const Hop& call, Vector* operands) {
  const std::uint32_t peer = thread_index() >> call.row_shift;
  const std::uint32_t unit = thread_index() - (peer << call.row_shift);
  const HopRow row = call.rows[peer];
  const std::uint32_t start = blockIdx.x * call.piece_bytes;
  const std::uint32_t at = start + Format::offset_of(unit);
  const std::uint32_t end = least(start + call.piece_bytes, call.bytes);
  const bool has_unit = at < end;
  const bool is_own = peer == call.site.rank;
  const CacheHint hint = cache_hint(false);

  await_earlier_kernels();
  const std::uint32_t position = load_flag(call.rings.position + blockIdx.x);
  Vector vector{};
  if (has_unit && row.from != nullptr) {
    vector = load_ragged(row.from + at, end - at, hint);
    if (__builtin_expect(call.arithmetic.scaling != Scaling::none, 0)) vector = scaled(vector, call.arithmetic);
  }
  const std::uint32_t first_unit = position + blockIdx.x * call.piece_units;
  const std::uint32_t in_ring = (first_unit + unit) & (call.rings.units - 1);
  const Flags flags = flags_at(first_unit, call.rings.units, call.signature);
  if (has_unit && row.from != nullptr && !is_own)
    Format::store(row.boxes.outgoing + call.site.fifos.slots, in_ring, vector, flags);

  // The books are kept while the data is on its way.
  const Phase<Protocol::ll> phase(call.rings, position, gridDim.x * call.piece_units);
  const bool is_clerk = blockIdx.x == 0 && unit < warp_width;
  const std::uint32_t* consumed = &call.site.signals_in(row.boxes.incoming, 0)->consumed;
  std::uint32_t seen = 0;
  if (is_clerk && is_own) {
    relay_disagreement(call.site.header,
                       call.site.status);  // A rank that only sends may never wait long enough to look.
  } else if (is_clerk) {
    seen = load_flag(consumed);
    if (unit == 0) phase.begin(*call.site.signals_in(row.boxes.outgoing, 0));
    if (unit == 0 && row.from != nullptr) count_bytes(&call.site.counters[peer].bytes_sent, call.bytes);
  }

  bool alive = true;
  if (has_unit && !is_own && (row.to != nullptr || call.reduces)) {
    Format::Unit loaded{};
    std::uint32_t differences = 0;
    const auto has_come = [&] {
      loaded = Format::load(row.boxes.incoming + call.site.fifos.slots, in_ring);
      return (differences = Format::differences(loaded, flags)) == 0;
    };
    alive = wait_until(call.site, has_come,
                       [&] { return Flags::are_of_another_call(differences) ? static_cast<std::int32_t>(peer) : -1; });
    vector = Format::payload(loaded);
  }
  if (call.reduces) operands[thread_index()] = vector;
  if (!barrier_all(alive)) return;

  if (has_unit && row.to != nullptr) {
    Vector result[1] = {vector};
    if (call.reduces) {
      Vector batch[1][max_hop_ranks];
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < max_hop_ranks; ++i)
        batch[0][i] = operands[(least(i, call.site.ranks - 1) << call.row_shift) + unit];
      Partial unused;
      fold(call.arithmetic, {0, least(call.site.ranks, +max_hop_ranks), true}, batch, unused, result);
    }
    store_ragged(row.to + at, end - at, result[0], hint);
  }

  if (peer == (call.site.rank == 0 ? 1 : 0) && unit < warp_width)
    phase.save_end({blockIdx.x, gridDim.x}, {unit, warp_width});
  if (!is_clerk || is_own) return;
  alive = phase.leaves_room(seen) || wait_until(call.site, [&] { return phase.leaves_room(load_flag(consumed)); });
  if (phase.wipes() && alive) phase.wipe(row.boxes.outgoing + call.site.fifos.slots, {unit, warp_width});
}

__global__ void __launch_bounds__(max_hop_threads, 1) run_hop(const Hop call, std::uint64_t* finished) {
  __shared__ Vector operands[max_hop_threads];
  hop(call, operands);
  finish_block(finished);
}

}  // namespace

const void* gpu_hop_kernel() {
  return reinterpret_cast<const void*>(run_hop);
}

}  // namespace tutti::kernels
