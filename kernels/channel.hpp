#pragma once

#include "kernels/low_latency.hpp"
#include "kernels/simple.hpp"

namespace tutti::kernels {

/// A thread block's working memory.
struct Workspace {
  struct Peer {
    Counters counters;
    std::byte* inbox;
    std::uint32_t consumed;  ///< The last value seen; the true one can only be larger.
  };

  Vector program[max_program_bytes / sizeof(Vector)];
  Peer peers[max_ranks];
  Endpoint endpoints[max_wave_ports];
};

/// Runs one channel's program. In each wave a thread opens each port, all threads move the data, and the same
/// thread closes the port. `Wire` is the protocol: Simple or LowLatency.
template <class Wire>
class Channel {
 public:
  TUTTI_INLINE Channel(const Launch& launch, std::uint32_t channel, Workspace& workspace)
      : launch_(launch), channel_(channel), shared_(workspace) {}

  TUTTI_INLINE void run() {
    load_state();
    barrier();
    const auto* header = reinterpret_cast<const ProgramHeader*>(shared_.program);
    const auto* ports = reinterpret_cast<const Port*>(header + 1);
    Playhead playhead(reinterpret_cast<const Wave*>(ports + header->ports), header->waves, launch_.slicing.slices);
    for (; !playhead.done(); playhead.advance()) {
      const Wave wave = playhead.wave();
      if (!run_wave(wave, ports + wave.first_port, playhead.slice())) break;
    }
    for (std::uint32_t peer = thread_index(); peer < launch_.ranks; peer += thread_count()) {
      control(launch_.inbox, peer).counters = shared_.peers[peer].counters;
    }
  }

 private:
  static constexpr std::uint32_t slots = fifo_slots(Wire::protocol);

  TUTTI_INLINE Control& control(std::byte* inbox, std::uint32_t peer) const {
    return reinterpret_cast<Control*>(inbox + launch_.region.controls)[channel_ * launch_.ranks + peer];
  }

  TUTTI_INLINE std::byte* slot(std::byte* inbox, std::uint32_t sender, std::uint32_t message) const {
    const std::uint32_t index = (channel_ * launch_.ranks + sender) * slots + message % slots;
    return inbox + launch_.region.slots + std::uint64_t{index} * launch_.region.slot_bytes;
  }

  /// The first threads load the peers and the last the program, so that both take one trip to memory.
  TUTTI_INLINE void load_state() {
    for (std::uint32_t peer = thread_index(); peer < launch_.ranks; peer += thread_count()) {
      const Control& own = control(launch_.inbox, peer);
      shared_.peers[peer] = {own.counters, launch_.inboxes[peer], load_flag(&own.consumed)};
    }
    const std::uint32_t variant = launch_.variants == 1 ? 0 : channel_ % launch_.variants;
    const Vector* program = launch_.programs + variant * launch_.program_vectors;
    for (std::uint32_t i = thread_count() - 1 - thread_index(); i < launch_.program_vectors; i += thread_count()) {
      shared_.program[i] = program[i];
    }
  }

  TUTTI_INLINE bool run_wave(const Wave& wave, const Port* ports, std::uint32_t slice) {
    const std::uint64_t offset = launch_.slicing.offset_in_block(channel_, slice);
    bool alive = true;
    bool routine = true;
    for (std::uint32_t i = thread_index(); i < wave.ports(); i += thread_count()) {
      Endpoint endpoint{nullptr, launch_.slicing.bytes_at(ports[i].block, offset), ports[i].peer, 0};
      if (endpoint.is_local()) {
        open_local(endpoint, ports[i].block * launch_.slicing.block_bytes + offset);
      } else {
        alive = alive && (is_source(wave, i) ? open_source(endpoint) : open_sink(endpoint));
      }
      routine = routine && Wire::is_routine(endpoint);
      shared_.endpoints[i] = endpoint;
    }
    routine = barrier_all(alive && routine);
    if (!routine && !barrier_all(alive)) return false;

    if (!barrier_all(Wire::move(launch_, wave, shared_.endpoints, routine))) return false;

    for (std::uint32_t i = thread_index(); i < wave.ports(); i += thread_count()) {
      const Endpoint& endpoint = shared_.endpoints[i];
      if (endpoint.is_local()) continue;
      Control& remote = control(shared_.peers[endpoint.peer].inbox, launch_.rank);
      if (is_source(wave, i)) {
        store_flag(&remote.consumed, endpoint.message + 1);
      } else {
        Wire::announce(launch_, remote, endpoint);
      }
    }
    return true;
  }

  /// Spares the common wave a division.
  TUTTI_INLINE static bool is_source(const Wave& wave, std::uint32_t port) {
    return wave.lanes == 1 ? port < wave.sources : wave.is_source(port);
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
