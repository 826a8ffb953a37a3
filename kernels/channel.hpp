#pragma once

#include "kernels/meeting.hpp"
#include "kernels/move.hpp"

// A small call's time goes mostly into instructions that one warp runs once, so these paths avoid branches.
namespace tutti::kernels {

/// A wave on its way through a thread block.
struct Stage {
  Wave wave;
  bool last;
  bool routine;
  std::uint32_t longest;
  Endpoint endpoints[max_wave_ports];
};

#ifdef TUTTI_HELPER_WARPS
inline constexpr int stage_count = 3;
#else
inline constexpr int stage_count = 1;
#endif

/// One direction of a connection, or a local buffer, which has only a base.
struct alignas(16) Link {
  std::byte* base;
  std::uint32_t messages;
  std::uint32_t consumed;  ///< By the peer, when last seen.
  Signals* remote;
  const Signals* own;
  Counters* counters;
  std::uint32_t rank;
};

/// A thread block's working memory.
struct Workspace {
  Vector program[cached_program_bytes / sizeof(Vector)];
  Link links[2 * (static_cast<int>(max_peers) - Port::scratch)];
  Attendee attendees[max_peers];
  Stage stages[stage_count];
};

/// What one thread found on its share of a wave's ports.
struct Opened {
  bool alive = true;
  bool routine = true;
};

/// The Simple protocol: a slot holds plain data, and one flag follows it after a fence. A wave has three stages: wait
/// for its ports, move its data, signal its ports. The caller puts a barrier between any two.
class Channel {
 public:
  TUTTI_INLINE Channel(const Launch& launch, std::uint32_t channel, Workspace& workspace)
      : launch_(launch),
        site_(launch.site),
        channel_(channel),
        shared_(workspace),
        stored_program_(launch.programs +
                        (launch.variants == 1 ? 0 : channel % launch.variants) * launch.program_vectors),
        program_(is_cached() ? workspace.program : stored_program_),
        slicing_(launch.slicing) {}

  /// The middle threads load the links and the last the program, while the first may go to a meeting.
  TUTTI_INLINE void load_state(Threads threads) {
    TUTTI_ROLLED
    for (std::uint32_t i = threads.count - 1 - threads.index; is_cached() && i < launch_.program_vectors;
         i += threads.count) {
      shared_.program[i] = stored_program_[i];
    }
    await_earlier_kernels();
    const std::uint32_t middle = threads.count / 2;
    TUTTI_ROLLED
    for (std::uint32_t i = threads.index >= middle ? threads.index - middle : threads.index + threads.count - middle;
         i < 2 * peers(); i += threads.count) {
      const std::uint32_t rank = rank_of(i / 2);
      const bool is_source = i % 2 != 0;
      const Mailboxes boxes = site_.mailboxes[rank];
      Counters& counters = site_.counters_of(channel_, rank);
      link(i / 2, is_source) = {site_.slot_in(is_source ? boxes.incoming : boxes.outgoing, channel_ * slots),
                                counters.messages[i % 2],
                                counters.consumed,
                                site_.signals_in(boxes.outgoing, channel_),
                                site_.signals_in(boxes.incoming, channel_),
                                &counters,
                                rank};
    }
    if (threads.index == threads.count - 1) {
      link(Port::input, true).base = const_cast<std::byte*>(launch_.input);
      link(Port::output, false).base = link(Port::output, true).base = launch_.output;
      link(Port::scratch, false).base = link(Port::scratch, true).base =
          launch_.scratch + channel_ * launch_.scratch_bytes;
      relay_disagreement(site_.header, site_.status);  // A rank that only sends may never wait long enough to look.
    }
  }

  /// From here on, ports are the buffers of the meeting's attendees. What they stand in for counts as sent.
  TUTTI_INLINE void go_direct(Threads threads) {
    const std::uint32_t ports = channel_ == 0 ? header().ports : 0;
    TUTTI_ROLLED
    for (std::uint32_t i = threads.count - 1 - threads.index; i < ports; i += threads.count) {
      const Port port = all_ports()[i];
      if (port.is_local() || port.is_source) continue;
      Counters& counters = site_.counters_of(0, port.peer);
      count_bytes(&counters.bytes_sent, slicing_.length_of(port.block));
      count_bytes(&counters.bytes_direct, slicing_.length_of(port.block));
    }
    is_direct_ = true;
    program_ += launch_.direct.first_vector;
    slicing_ = launch_.direct.slicing;
  }

  TUTTI_INLINE void save_state(Threads threads) const {
    TUTTI_ROLLED
    for (std::uint32_t i = threads.index; !is_direct_ && i < 2 * peers(); i += threads.count) {
      const Link& state = link(i / 2, i % 2 != 0);
      state.counters->messages[i % 2] = state.messages;
      if (i % 2 == 0) state.counters->consumed = state.consumed;
    }
  }

  [[nodiscard]] TUTTI_INLINE Playhead playhead() const {
    return {reinterpret_cast<const Wave*>(all_ports() + header().ports), header().waves, slicing_.slices};
  }

  /// Fills `stage` with the playhead's wave.
  TUTTI_INLINE Opened open(Stage& stage, const Playhead& playhead, Threads threads) {
    const Wave wave = playhead.wave();
    const std::uint64_t offset = slicing_.offset_in_block(channel_, playhead.slice());
    stage.wave = wave;
    stage.last = playhead.is_last();
    stage.longest = slicing_.slice_bytes;
    Opened result;
    // A direct wave waits for nobody, and so would never notice a failure.
    if (is_direct_ && playhead.slice() % 64 == 63) result.alive = !must_give_up(site_, 0);
    TUTTI_ROLLED
    for (std::uint32_t first = 0; first < wave.ports(); first += threads.count) {
      const std::uint32_t i = first + threads.index;
      const bool active = i < wave.ports();
      Port port = all_ports()[wave.first_port + (active ? i : 0)];
      Link& state = link(port.peer, port.is_source);
      std::byte* base = state.base;
      if (is_direct_ && !port.is_local()) {
        base = port.is_source ? shared_.attendees[port.peer].input : shared_.attendees[port.peer].output;
        port.peer = Port::output;  // Local from here on. As an input it would leave the cache early, which is slower.
      }
      const std::uint32_t message = state.messages;
      converge();  // Every part of a message reads its number before the last part counts it.
      if (!active) continue;
      if (port.ends_message && !port.is_local()) state.messages = message + 1;

      const std::uint64_t in_buffer = port.block * slicing_.block_bytes + offset;
      const std::uint32_t in_scratch = port.block * slicing_.slice_bytes;
      const std::uint32_t in_fifo = message % slots * site_.fifos.slot_bytes + port.part * launch_.part_bytes;
      const Endpoint endpoint{base + (!port.is_local()             ? in_fifo
                                      : port.peer == Port::scratch ? in_scratch
                                                                   : in_buffer),
                              message,
                              slicing_.bytes_at(port.block, offset),
                              static_cast<std::int16_t>(port.peer),
                              static_cast<std::uint16_t>(state.rank),
                              static_cast<std::uint16_t>(port.part),
                              port.is_source != 0,
                              port.ends_message != 0};
      stage.endpoints[i] = endpoint;
      result.routine &= endpoint.is_routine();

      const bool blocked = port.is_source || message - state.consumed >= slots;
      if (blocked && port.ends_message && !port.is_local()) result.alive = result.alive && wait(endpoint, state);
    }
    return result;
  }

  TUTTI_INLINE void move(const Stage& stage, Threads threads, Share share) const {
    move_wave(launch_.arithmetic, {stage.wave, stage.endpoints, threads, stage.longest, stage.routine}, share);
  }

  TUTTI_INLINE void close(const Stage& stage, Threads threads) const {
    TUTTI_ROLLED
    for (std::uint32_t i = threads.index; i < stage.wave.ports(); i += threads.count) {
      const Endpoint endpoint = stage.endpoints[i];
      const Link& state = link(endpoint.peer, endpoint.is_source);
      if (endpoint.is_local()) continue;
      if (endpoint.is_source) {
        if (endpoint.ends_message) store_flag(&state.remote->consumed, endpoint.message + 1);
        continue;
      }
      if (endpoint.ends_message) {
        announce(*state.remote, endpoint.message, endpoint.part * launch_.part_bytes + endpoint.bytes,
                 launch_.signature);
      }
      count_bytes(&state.counters->bytes_sent, endpoint.bytes);
    }
  }

 private:
  static constexpr std::uint32_t slots = simple_slots;

  TUTTI_INLINE const ProgramHeader& header() const { return *reinterpret_cast<const ProgramHeader*>(program_); }
  TUTTI_INLINE const Port* all_ports() const { return reinterpret_cast<const Port*>(&header() + 1); }
  TUTTI_INLINE Link& link(std::int32_t peer, bool is_source) const {
    return shared_.links[2 * (peer - Port::scratch) + (is_source ? 1 : 0)];
  }

  TUTTI_INLINE bool is_cached() const { return launch_.program_vectors <= cached_program_bytes / sizeof(Vector); }

  // Without a list, the links can be loaded along with the program.
  TUTTI_INLINE const ProgramHeader& stored_header() const {
    return *reinterpret_cast<const ProgramHeader*>(stored_program_);
  }
  TUTTI_INLINE std::uint32_t peers() const {
    return site_.ranks <= max_peers ? site_.ranks : stored_header().listed_peers;
  }
  TUTTI_INLINE std::uint32_t rank_of(std::uint32_t peer) const {
    if (site_.ranks <= max_peers) return peer;
    const ProgramHeader& stored = stored_header();
    const auto* waves = reinterpret_cast<const Wave*>(reinterpret_cast<const Port*>(&stored + 1) + stored.ports);
    return reinterpret_cast<const std::uint32_t*>(waves + stored.waves)[peer];
  }

  /// For a source's message, or for a free slot at a sink.
  TUTTI_INLINE bool wait(const Endpoint& endpoint, Link& state) const {
    const Signals& own = *state.own;
    if (!endpoint.is_source) {
      return wait_until(site_, [&] { return endpoint.message - (state.consumed = load_flag(&own.consumed)) < slots; });
    }
    const std::uint64_t expected = arrival_flag(endpoint.message, launch_.signature);
    std::uint64_t seen = 0;
    const auto has_arrived = [&] { return (seen = load_acquire(&own.arrived[endpoint.message % slots])) == expected; };
    // A peer that offers its buffers before it has sent the message is in another call.
    const auto odd_peer = [&] {
      Offered offered{};
      const bool offers = Visit(&own, state.remote, state.counters->visits).find(offered);
      return !has_arrived() && (offers || seen >> 32 == expected >> 32) ? std::int32_t{endpoint.rank} : -1;
    };
    return wait_until(site_, has_arrived, odd_peer);
  }

  const Launch& launch_;
  const Site& site_;
  std::uint32_t channel_;
  Workspace& shared_;
  const Vector* stored_program_;
  const Vector* program_;
  Slicing slicing_;
  bool is_direct_ = false;
};

}  // namespace tutti::kernels
