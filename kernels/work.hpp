#pragma once

#include "kernels/ragged.hpp"

namespace tutti::kernels {

/// A port of the current wave, resolved to memory.
struct alignas(8) Endpoint {
  std::byte* address;
  std::uint32_t message;  ///< How many messages its connection carried before this one.
  std::uint32_t bytes;
  std::int16_t peer;  ///< As its port names it. Any rank's own buffer counts as local.
  std::uint16_t rank;
  std::uint16_t part;
  bool is_source;
  bool ends_message;

  [[nodiscard]] TUTTI_INLINE bool is_local() const { return peer < 0; }
  /// Whether it is whole vectors, and aligned.
  [[nodiscard]] TUTTI_INLINE bool is_routine() const { return (skew_of(address) | bytes % sizeof(Vector)) == 0; }
};

/// One thread's view of the data that a wave moves.
struct Work {
  Wave wave;
  const Endpoint* endpoints;
  Threads threads;
  std::uint32_t longest;  ///< No lane has more bytes.
  bool routine;           ///< All endpoints are.

  [[nodiscard]] TUTTI_INLINE const Endpoint* ports_of(std::uint32_t lane) const {
    return endpoints + lane * wave.lane_ports();
  }
};

}  // namespace tutti::kernels
