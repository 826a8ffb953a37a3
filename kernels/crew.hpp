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
TUTTI_INLINE void run_waves(Channel& channel, Stage* stages) {
  enum Gate { opened = 1, moved };
  const auto next = [&](Stage* stage) { return stage + 1 == stages + stage_count ? stages : stage + 1; };
  const std::uint32_t movers = thread_count() - helper_threads;
  const std::uint32_t at_gate = movers + warp_width;
  const Threads warp{thread_index() % warp_width, warp_width};

  if (thread_index() < movers) {
    for (Stage* stage = stages;; stage = next(stage)) {
      const bool open = gate<opened>(at_gate, true);
      const bool last = stage->last;
      if (last && open && !channel.is_direct()) admit_next_kernel();
      if (open) channel.move(*stage, {thread_index(), movers}, !channel.is_direct());
      gate<moved>(at_gate, open);
      if (last || !open) return;
    }
  } else if (thread_index() < at_gate) {
    Playhead playhead = channel.playhead();
    for (Stage* stage = stages; !playhead.done(); stage = next(stage), playhead.advance()) {
      const Opened result = channel.open(*stage, playhead, warp);
      stage->routine = warp_all(result.routine);
      if (!gate<opened>(at_gate, result.alive)) break;
      // No signal follows a direct wave, so this warp can spare the movers its slow edges.
      if (channel.is_direct() && !stage->routine) channel.move_edges(*stage, warp);
    }
    channel.save_state(warp);
  } else {
    for (Stage* stage = stages; gate<moved>(at_gate, true); stage = next(stage)) {
      channel.close(*stage, warp);
      if (stage->last) return;
    }
  }
}

#else

/// All threads do each stage in turn.
TUTTI_INLINE void run_waves(Channel& channel, Stage* stages) {
  const Threads all{thread_index(), thread_count()};
  Stage& stage = *stages;
  for (Playhead playhead = channel.playhead(); !playhead.done(); playhead.advance(), barrier()) {
    const Opened result = channel.open(stage, playhead, all);
    stage.routine = barrier_all(result.routine);
    if (!barrier_all(result.alive)) break;
    channel.move(stage, all);
    barrier();
    channel.close(stage, all);
  }
  channel.save_state(all);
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
  if (!channel.playhead().done()) run_waves(channel, workspace.stages);
  if (outcome == Outcome::direct) meeting.end(all);
}

}  // namespace tutti::kernels
