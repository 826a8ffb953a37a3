#pragma once

#include "kernels/tokens/collect.hpp"
#include "kernels/tokens/spread.hpp"

// One thread block's part in a step of dispatch or combine.
namespace tutti::kernels {

/// True where Handshake::leave() is.
template <class Mover>
TUTTI_INLINE bool run_fanouts(const TokenLaunch& launch, Threads block, TokenWorkspace& space) {
  const Mover mover(launch, block, space);
  const bool relays = launch.relayed != nullptr;
  const auto prepare = [&](const Fanout& fanout) TUTTI_INLINE_LAMBDA {
    if (thread_index() == 0) space.fanout = fanout;
    mover.prepare(fanout);
    barrier();
  };
  if (!relays) prepare(launch.own);
  await_earlier_kernels();
  Handshake handshake(launch, block);
  TUTTI_ROLLED
  for (std::uint32_t i = 0; i < (relays ? launch.relayed_count : 1); ++i) {
    if (relays) {
      barrier();
      prepare(launch.relayed[i]);
    }
    const std::uint32_t tokens = relays ? load_flag(space.fanout.from.tally) : launch.tokens;
    // A tally from the network may be anything once ranks have disagreed.
    if (!mover.run(least(tokens, launch.sizes.capacity), handshake)) return false;
  }
  return handshake.leave(launch.step == TokenStep::spread);
}

TUTTI_INLINE void add_up_tallies(const Totals& totals, std::uint32_t sources) {
  const auto tally = [&](std::uint32_t source) { return totals.tallies + source * totals.tally_stride; };
  for_each_in_block(totals.local_experts + sources, [&](std::uint32_t i) {
    if (i >= totals.local_experts) {
      totals.counts[i - totals.local_experts] = *tally(i - totals.local_experts);
      return;
    }
    std::uint32_t chosen = 0;
    for (std::uint32_t source = 0; source < sources; ++source) chosen += tally(source)[1 + i];
    totals.expert_counts[i] = chosen;
  });
}

TUTTI_INLINE void stage_answers(const TokenLaunch& launch, Threads block) {
  constexpr std::uint32_t at_once = 8;
  const std::uint64_t row_bytes = launch.sizes.answer_bytes;
  const std::uint64_t stride = std::uint64_t{block.count} * thread_count() * sizeof(Vector);
  await_earlier_kernels();
  for (std::uint32_t source = 0; source < launch.site.ranks; ++source) {
    const std::uint64_t start = row_bytes * launch.sizes.capacity * source;
    const std::uint64_t end = start + row_bytes * least(launch.totals.counts[source], launch.sizes.capacity);
    for (std::uint64_t at = start + (block.index * thread_count() + thread_index()) * sizeof(Vector); at < end;
         at += at_once * stride) {
      Vector vectors[at_once] = {};
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < at_once; ++i) {
        if (at + i * stride < end) vectors[i] = load_data(launch.stage_from + at + i * stride);
      }
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < at_once; ++i) {
        if (at + i * stride < end) store_data(launch.stage_to + at + i * stride, vectors[i]);
      }
    }
  }
}

TUTTI_INLINE void run_token_step(const TokenLaunch& launch, Threads block, TokenWorkspace& space) {
  if (launch.step == TokenStep::stage) {
    stage_answers(launch, block);
  } else if (launch.step == TokenStep::collect) {
    run_fanouts<Collect>(launch, block, space);
  } else if (launch.step == TokenStep::add_up) {
    await_earlier_kernels();
    add_up_tallies(launch.totals, launch.site.ranks);
  } else if (run_fanouts<Spread>(launch, block, space) && launch.totals.tallies != nullptr) {
    add_up_tallies(launch.totals, launch.site.ranks);
  }
}

}  // namespace tutti::kernels
