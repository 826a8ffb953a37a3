#pragma once

#include "kernels/channel.hpp"

// Who in a thread block does each stage of a wave.
namespace tutti::kernels {

#ifdef TUTTI_HELPER_WARPS

/// One warp opens the next wave and another closes the last while the rest move this one, so polls and fences
/// overlap the data. A wave's stage is reused three waves later, when all three have left it.
///
///   opener   open 0 │ open 1 │ open 2  │
///   movers          │ move 0 │ move 1  │ move 2  │
///   closer                   │ close 0 │ close 1 │ close 2
///
/// A direct wave needs no closing. That warp then takes the wave's slow edges, beside the movers.
/// Returns false, at least to the opener, if it gave up.
TUTTI_INLINE bool run_waves(Channel& channel, Stage* stages, bool is_direct) {
  enum Gate { opened = 1, moved };
  const auto next = [&](Stage* stage) { return stage + 1 == stages + stage_count ? stages : stage + 1; };
  const auto movers = [] { return thread_count() - helper_threads; };
  const auto at_moved = [&] { return movers() + warp_width; };
  const auto at_opened = [&] { return is_direct ? thread_count() : at_moved(); };
  const auto warp = [] { return Threads{here(thread_index()) % warp_width, warp_width}; };

  const bool is_mover = thread_index() < movers();
  const bool is_closer = thread_index() >= at_moved();
  if (is_mover || (is_closer && is_direct)) {
    for (Stage* stage = stages;; stage = next(stage)) {
      const bool open = gate<opened>(at_opened(), true);
      const Threads own = is_mover ? Threads{here(thread_index()), here(movers())} : warp();
      if (open && stage->last && !is_direct) admit_next_kernel();
      if (open) channel.move(*stage, own, {!is_mover || !is_direct, is_mover});
      const bool last = stage->last;
      if (!is_direct) gate<moved>(at_moved(), open);
      if (last || !open) return true;
    }
  }
  if (is_closer) {
    for (Stage* stage = stages; gate<moved>(at_moved(), true); stage = next(stage)) {
      channel.close(*stage, warp());
      if (stage->last) break;
    }
    return true;
  }
  Playhead playhead = channel.playhead();
  for (Stage* stage = stages; !playhead.done(); stage = next(stage), playhead.advance()) {
    const Opened result = channel.open(*stage, playhead, warp());
    stage->routine = warp_all(result.routine);
    if (!gate<opened>(at_opened(), result.alive)) return false;
  }
  channel.save_state(warp());
  return true;
}

#else

/// All threads do each stage in turn.
TUTTI_INLINE bool run_waves(Channel& channel, Stage* stages, bool /*is_direct*/) {
  const Threads all{thread_index(), thread_count()};
  Stage& stage = *stages;
  for (Playhead playhead = channel.playhead(); !playhead.done(); playhead.advance(), barrier()) {
    const Opened result = channel.open(stage, playhead, all);
    stage.routine = barrier_all(result.routine);
    if (!barrier_all(result.alive)) return false;
    channel.move(stage, all, {true, true});
    barrier();
    channel.close(stage, all);
  }
  channel.save_state(all);
  return true;
}

#endif

TUTTI_INLINE void run_channel(const Launch& launch, std::uint32_t index, Workspace& workspace) {
  using Outcome = Meeting::Outcome;
  const Threads all{thread_index(), thread_count()};
  const Meeting meeting(launch, index, workspace.attendees);
  Channel channel(launch, index, workspace);
  channel.load_state(all);
  Outcome outcome = Outcome::staged;
  if (launch.direct.windows != nullptr) {
    outcome = meeting.begin(all);
  } else {
    barrier();
  }
  if (outcome == Outcome::failed) return;
  if (outcome == Outcome::direct) channel.go_direct(all);
  const bool completed = channel.playhead().done() || run_waves(channel, workspace.stages, outcome == Outcome::direct);
  if (outcome == Outcome::direct) meeting.end({here(thread_index()), thread_count()}, completed);
}

}  // namespace tutti::kernels
