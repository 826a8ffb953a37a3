#pragma once

#include "kernels/multimem.hpp"
#include "kernels/ragged.hpp"
#include "kernels/reduction.hpp"
#include "kernels/waiting.hpp"

namespace tutti::kernels {

/// One thread block's part in a collective through the switch. As in any program, round r runs each move on slice
/// r - lag. The switch has no FIFOs, so the ranks meet between rounds. An all-reduce goes like this:
///
///   input to own operands       slice 0 │ slice 1 │         │
///   all operands to all results         │ slice 0 │ slice 1 │
///   own results to output               │         │ slice 0 │ slice 1
template <class T>
class MulticastChannel {
 public:
  TUTTI_INLINE MulticastChannel(const MulticastLaunch& launch, std::uint32_t channel)
      : launch_(launch), call_(launch.call), channel_(channel) {}

  TUTTI_INLINE void run() {
    await_earlier_kernels();
    // It is in memory, not in the launch, so that graphs can replay.
    auto* counter = reinterpret_cast<std::uint32_t*>(launch_.views.own + launch_.layout.start_of(channel_));
    meetings_ = load_flag(counter);

    const MulticastProgram& program = launch_.program;
    const Move& last = program.moves[program.count - 1];
    const std::uint32_t rounds = call_.slicing.slices + last.lag;
    for (std::uint32_t round = 0; round < rounds; ++round) {
      TUTTI_ROLLED
      for (std::uint32_t i = 0; i < program.count; ++i) {
        const std::uint32_t slice = round - program.moves[i].lag;  // Before the first, it wraps around.
        if (slice < call_.slicing.slices) move(program.moves[i], slice);
      }
      // A rank that has finished may free its copy, so it stays while others read it.
      if ((round + 1 < rounds || last.from == Reach::all_copies) && !meet()) return;
    }
    if (thread_index() == 0) store_flag(counter, meetings_);
  }

 private:
  static constexpr std::uint32_t batch = 4;  // Loads in flight for each thread.

  /// One vector of a move.
  struct Spot {
    std::uint64_t in_buffer;
    std::uint32_t in_area;
    std::uint32_t left;  ///< Bytes up to the end of its slice, or 0 past it.
  };

  TUTTI_INLINE Spot spot_of(const Move& move, std::uint64_t offset, std::uint32_t index) const {
    const Slicing& slicing = call_.slicing;
    const std::uint32_t lane = index / slicing.slice_bytes;
    const std::uint32_t at = index % slicing.slice_bytes;
    const std::uint32_t bytes = lane < move.blocks ? slicing.bytes_at(move.first_block + lane, offset) : 0;
    return {(move.first_user_block + lane) * slicing.block_bytes + offset + at,
            move.first_block * slicing.slice_bytes + index, at < bytes ? bytes - at : 0};
  }

  TUTTI_INLINE void move(const Move move, std::uint32_t slice) const {
    const MulticastViews& views = launch_.views;
    const std::uint64_t offset = call_.slicing.offset_in_block(channel_, slice);
    const std::uint64_t source = launch_.layout.area(channel_, meetings_ - 1, move.from == Reach::own_copy);
    const std::uint64_t sink = launch_.layout.area(channel_, meetings_, move.to == Reach::all_copies);
    constexpr bool streams = true;

    const std::uint32_t stride = thread_count() * sizeof(Vector);
    const std::uint32_t end = move.blocks * call_.slicing.slice_bytes;
    for (std::uint32_t first = thread_index() * sizeof(Vector); first < end; first += batch * stride) {
      Spot spots[batch];
      Vector vectors[batch] = {};
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < batch; ++i) {
        const Spot spot = spots[i] = spot_of(move, offset, first + i * stride);
        if (spot.left == 0) continue;
        if (move.from == Reach::user_buffer) {
          vectors[i] = load_ragged(call_.input + spot.in_buffer, spot.left, streams);
        } else if (move.from == Reach::own_copy) {
          vectors[i] = load_data(views.own + source + spot.in_area);
        } else {
          vectors[i] = load_reduced<T>(views, source + spot.in_area, call_.arithmetic.op);
        }
      }
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < batch; ++i) {
        const Spot spot = spots[i];
        if (spot.left == 0) continue;
        if (move.to == Reach::user_buffer) {
          store_ragged(call_.output + spot.in_buffer, spot.left, vectors[i], streams);
        } else if (move.to == Reach::own_copy) {
          store_data(views.own + sink + spot.in_area,
                     move.from == Reach::user_buffer ? contribution_of(vectors[i], call_.arithmetic) : vectors[i]);
        } else {
          store_to_all(views, sink + spot.in_area, vectors[i]);
        }
      }
    }
  }

  /// Waits until this channel of every rank has ended the round. Returns false if the communicator has failed.
  TUTTI_INLINE bool meet() {
    const std::uint64_t flags = launch_.layout.flags(channel_, meetings_);
    const std::uint64_t expected = arrival_flag(meetings_++, call_.signature);
    barrier();
    if (thread_index() == 0) {
      order_views();
      release_to_all(launch_.views, flags + call_.site.rank * sizeof expected, expected);
    }
    bool alive = true;
    for (std::uint32_t rank = thread_index(); alive && rank < call_.site.ranks; rank += thread_count()) {
      const std::uint64_t* flag = reinterpret_cast<const std::uint64_t*>(launch_.views.own + flags) + rank;
      std::uint64_t seen = 0;
      alive = wait_until(
          call_.site, [&] { return (seen = load_acquire(flag)) == expected; },
          [&] { return seen >> 32 == expected >> 32 ? static_cast<std::int32_t>(rank) : -1; });
      order_views();
    }
    return barrier_all(alive);
  }

  const MulticastLaunch& launch_;
  const Launch& call_;
  std::uint32_t channel_;
  std::uint32_t meetings_ = 0;  // Since the communicator began.
};

}  // namespace tutti::kernels
