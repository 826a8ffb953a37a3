#pragma once

#include "kernels/low_latency.hpp"
#include "kernels/simple.hpp"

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

/// A thread block's working memory.
struct Workspace {
  struct Peer {
    Counters counters;
    std::byte* inbox;
    std::uint32_t consumed;  ///< The last value seen; the true one can only be larger.
  };

  Vector program[max_program_bytes / sizeof(Vector)];
  Peer peers[max_ranks];
  Stage stages[stage_count];
};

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
      : launch_(launch), channel_(channel), shared_(workspace) {}

  /// The first threads load the peers and the last the program, so that both take one trip to memory.
  TUTTI_INLINE void load_state(Threads threads) {
    const std::uint32_t variant = launch_.variants == 1 ? 0 : channel_ % launch_.variants;
    const Vector* program = launch_.programs + variant * launch_.program_vectors;
    TUTTI_ROLLED
    for (std::uint32_t i = threads.count - 1 - threads.index; i < launch_.program_vectors; i += threads.count) {
      shared_.program[i] = program[i];
    }
    await_earlier_kernels();
    TUTTI_ROLLED
    for (std::uint32_t peer = threads.index; peer < launch_.ranks; peer += threads.count) {
      const Control& own = control(launch_.inbox, peer);
      shared_.peers[peer] = {own.counters, launch_.inboxes[peer], load_flag(&own.consumed)};
    }
  }

  TUTTI_INLINE void save_state(Threads threads) const {
    TUTTI_ROLLED
    for (std::uint32_t peer = threads.index; peer < launch_.ranks; peer += threads.count) {
      control(launch_.inbox, peer).counters = shared_.peers[peer].counters;
    }
  }

  [[nodiscard]] TUTTI_INLINE Playhead playhead() const {
    return {reinterpret_cast<const Wave*>(all_ports() + header().ports), header().waves, launch_.slicing.slices};
  }

  /// Fills `stage` with the playhead's wave, and advances the playhead.
  TUTTI_INLINE Opened open(Stage& stage, Playhead& playhead, Threads threads) {
    const Wave wave = playhead.wave();
    const Port* ports = all_ports() + wave.first_port;
    const std::uint64_t offset = launch_.slicing.offset_in_block(channel_, playhead.slice());
    Opened result;
    TUTTI_ROLLED
    for (std::uint32_t i = threads.index; i < wave.ports(); i += threads.count) {
      const Port port = ports[i];
      Endpoint endpoint{nullptr, launch_.slicing.bytes_at(port.block, offset), port.peer, 0, port.is_source != 0};
      if (endpoint.is_local()) {
        open_local(endpoint, port.block * launch_.slicing.block_bytes + offset);
      } else {
        result.alive = result.alive && (port.is_source ? open_source(endpoint) : open_sink(endpoint));
      }
      result.routine = result.routine && is_whole(endpoint) && Wire::is_routine(endpoint);
      stage.endpoints[i] = endpoint;
    }
    playhead.advance();
    if (threads.index == 0) {
      stage.wave = wave;
      stage.last = playhead.done();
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
      const Endpoint& endpoint = stage.endpoints[i];
      if (endpoint.is_local()) continue;
      Control& remote = control(shared_.peers[endpoint.peer].inbox, launch_.rank);
      if (endpoint.is_source) {
        store_flag(&remote.consumed, endpoint.message + 1);
      } else {
        Wire::announce(launch_, remote, endpoint);
      }
    }
  }

 private:
  static constexpr std::uint32_t slots = fifo_slots(Wire::protocol);

  TUTTI_INLINE const ProgramHeader& header() const { return *reinterpret_cast<const ProgramHeader*>(shared_.program); }
  TUTTI_INLINE const Port* all_ports() const { return reinterpret_cast<const Port*>(&header() + 1); }

  TUTTI_INLINE static bool is_whole(const Endpoint& endpoint) {
    return is_aligned(endpoint.address, sizeof(Vector)) && endpoint.bytes % sizeof(Vector) == 0;
  }

  TUTTI_INLINE Control& control(std::byte* inbox, std::uint32_t peer) const {
    return reinterpret_cast<Control*>(inbox + launch_.region.controls)[channel_ * launch_.ranks + peer];
  }

  TUTTI_INLINE std::byte* slot(std::byte* inbox, std::uint32_t sender, std::uint32_t message) const {
    const std::uint32_t index = (channel_ * launch_.ranks + sender) * slots + message % slots;
    return inbox + launch_.region.slots + std::uint64_t{index} * launch_.region.slot_bytes;
  }

  TUTTI_INLINE void open_local(Endpoint& endpoint, std::uint64_t offset) const {
    std::byte* buffer = endpoint.peer == Port::input ? const_cast<std::byte*>(launch_.input) : launch_.output;
    endpoint.address = buffer + (endpoint.bytes == 0 ? 0 : offset);
  }

  TUTTI_INLINE bool open_source(Endpoint& source) {
    source.message = shared_.peers[source.peer].counters.received++;
    source.address = slot(launch_.inbox, source.peer, source.message);
    return Wire::await(launch_, control(launch_.inbox, source.peer), source);
  }

  TUTTI_INLINE bool open_sink(Endpoint& sink) {
    Workspace::Peer& peer = shared_.peers[sink.peer];
    sink.message = peer.counters.sent++;
    sink.address = slot(peer.inbox, launch_.rank, sink.message);
    peer.counters.bytes_sent += sink.bytes;
    if (sink.message - peer.consumed < slots) return true;
    const std::uint32_t* consumed = &control(launch_.inbox, sink.peer).consumed;
    return wait_until(
        launch_, [&] { return sink.message - (peer.consumed = load_flag(consumed)) < slots; }, [] { return -1; });
  }

  const Launch& launch_;
  std::uint32_t channel_;
  Workspace& shared_;
};

}  // namespace tutti::kernels
