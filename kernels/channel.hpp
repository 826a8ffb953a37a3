#pragma once

#include "kernels/low_latency.hpp"
#include "kernels/simple.hpp"

// A small call's time goes mostly into instructions that one warp runs once, so these paths avoid branches.
namespace tutti::kernels {

/// A wave on its way through a thread block.
struct Stage {
  Wave wave;
  bool last;
  bool routine;  ///< Every endpoint suits the protocol's fast path.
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
  Stage stages[stage_count];
};

/// Calls visit(Wire{}) with the protocol's implementation for elements of type T.
template <class T, class Visit>
auto with_wire(Protocol protocol, Visit visit) {
  if (protocol == Protocol::simple) return visit(Simple<T>{});
  return protocol == Protocol::ll ? visit(LowLatency<T, Protocol::ll>{}) : visit(LowLatency<T, Protocol::ll128>{});
}

/// What one thread found on its share of a wave's ports.
struct Opened {
  bool alive = true;
  bool routine = true;
};

/// The three stages of a wave: wait for its ports, move its data, signal its ports. `Wire` is the protocol.
/// The caller puts a barrier between any two.
template <class Wire>
class Channel {
 public:
  TUTTI_INLINE Channel(const Launch& launch, std::uint32_t channel, Workspace& workspace)
      : launch_(launch),
        site_(launch.site),
        channel_(channel),
        shared_(workspace),
        stored_program_(launch.programs +
                        (launch.variants == 1 ? 0 : channel % launch.variants) * launch.program_vectors),
        program_(is_cached() ? workspace.program : stored_program_) {}

  /// The first threads load the links and the last the program, so that both take one trip to memory.
  TUTTI_INLINE void load_state(Threads threads) {
    TUTTI_ROLLED
    for (std::uint32_t i = threads.count - 1 - threads.index; is_cached() && i < launch_.program_vectors;
         i += threads.count) {
      shared_.program[i] = stored_program_[i];
    }
    await_earlier_kernels();
    TUTTI_ROLLED
    for (std::uint32_t i = threads.index; i < 2 * peers(); i += threads.count) {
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
    if (threads.index == threads.count / 2) {
      link(Port::input, true).base = const_cast<std::byte*>(launch_.input);
      link(Port::output, false).base = link(Port::output, true).base = launch_.output;
      link(Port::scratch, false).base = link(Port::scratch, true).base =
          launch_.scratch + channel_ * launch_.scratch_bytes;
      relay_disagreement(site_.header, site_.status);  // A rank that only sends may never wait long enough to look.
    }
  }

  TUTTI_INLINE void save_state(Threads threads) const {
    TUTTI_ROLLED
    for (std::uint32_t i = threads.index; i < 2 * peers(); i += threads.count) {
      const Link& state = link(i / 2, i % 2 != 0);
      state.counters->messages[i % 2] = state.messages;
      if (i % 2 == 0) state.counters->consumed = state.consumed;
    }
  }

  [[nodiscard]] TUTTI_INLINE Playhead playhead() const {
    return {reinterpret_cast<const Wave*>(all_ports() + header().ports), header().waves, launch_.slicing.slices};
  }

  /// Fills `stage` with the playhead's wave.
  TUTTI_INLINE Opened open(Stage& stage, const Playhead& playhead, Threads threads) {
    const Wave wave = playhead.wave();
    const std::uint64_t offset = launch_.slicing.offset_in_block(channel_, playhead.slice());
    stage.wave = wave;
    stage.last = playhead.is_last();
    Opened result;
    TUTTI_ROLLED
    for (std::uint32_t first = 0; first < wave.ports(); first += threads.count) {
      const std::uint32_t i = first + threads.index;
      const bool active = i < wave.ports();
      const Port port = all_ports()[wave.first_port + (active ? i : 0)];
      Link& state = link(port.peer, port.is_source);
      const std::uint32_t message = state.messages;
      converge();  // Every part of a message reads its number before the last part counts it.
      if (!active) continue;
      if (port.ends_message && !port.is_local()) state.messages = message + 1;

      const std::uint64_t in_buffer = port.block * launch_.slicing.block_bytes + offset;
      const std::uint32_t in_scratch = port.block * launch_.slicing.slice_bytes;
      const std::uint32_t in_fifo = message % slots * site_.fifos.slot_bytes + port.part * launch_.part_bytes;
      const Endpoint endpoint{state.base + (!port.is_local()             ? in_fifo
                                            : port.peer == Port::scratch ? in_scratch
                                                                         : in_buffer),
                              message,
                              launch_.slicing.bytes_at(port.block, offset),
                              static_cast<std::int16_t>(port.peer),
                              static_cast<std::uint16_t>(state.rank),
                              static_cast<std::uint16_t>(port.part),
                              port.is_source != 0,
                              port.ends_message != 0};
      stage.endpoints[i] = endpoint;
      result.routine &= Wire::is_routine(endpoint);

      const bool blocked = port.is_source ? Wire::awaits_flag : message - state.consumed >= slots;
      if (blocked && port.ends_message && !port.is_local()) result.alive = result.alive && wait(endpoint, state);
    }
    return result;
  }

  /// Returns false if this thread gave up waiting for data.
  TUTTI_INLINE bool move(const Stage& stage, Threads threads) const {
    return Wire::move(launch_, {stage.wave, stage.endpoints, threads}, stage.routine);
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
      if constexpr (Wire::awaits_flag) {
        if (endpoint.ends_message) {
          announce(*state.remote, endpoint.message, endpoint.part * launch_.part_bytes + endpoint.bytes,
                   launch_.signature);
        }
      }
      count_bytes(&state.counters->bytes_sent, endpoint.bytes);
    }
  }

 private:
  static constexpr std::uint32_t slots = fifo_slots(Wire::protocol);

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
    if constexpr (Wire::awaits_flag) {
      if (endpoint.is_source) return Wire::await(launch_, own, endpoint);
    }
    const auto has_room = [&] { return endpoint.message - (state.consumed = load_flag(&own.consumed)) < slots; };
    return wait_until(launch_, has_room, [] { return -1; });
  }

  const Launch& launch_;
  const Site& site_;
  std::uint32_t channel_;
  Workspace& shared_;
  const Vector* stored_program_;
  const Vector* program_;
};

}  // namespace tutti::kernels
