#pragma once

#include <cstdint>

#include "models/kinds.hpp"

#if defined(__CUDACC__) || defined(__HIP__)
#define TUTTI_ANYWHERE __host__ __device__
#else
#define TUTTI_ANYWHERE
#endif

// The plain form of a schedule, which the verifier, the simulator and both executors all consume.
namespace tutti {

/// How many messages a connection holds before its sender must wait.
TUTTI_ANYWHERE constexpr std::uint32_t fifo_slots(Protocol protocol) {
  return protocol == Protocol::simple ? 2 : 4;
}

/// A channel's scratch is as large as this many of its longest messages.
inline constexpr std::uint32_t scratch_slices = 2;

/// A protocol's unit on the wire, which is 128 bytes of payload or a little less. The rest is flags.
struct Frame {
  std::uint32_t payload;
  std::uint32_t wire;

  [[nodiscard]] constexpr double overhead() const { return static_cast<double>(wire) / payload; }
  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t wire_bytes(std::uint32_t bytes) const {
    return (bytes + payload - 1) / payload * wire;
  }
};

TUTTI_ANYWHERE constexpr Frame frame_of(Protocol protocol) {
  return {protocol == Protocol::ll128 ? 112U : 128U, protocol == Protocol::ll ? 256U : 128U};
}

/// One place that a slice comes from or goes to.
struct Port {
  static constexpr std::int32_t input = -1;
  static constexpr std::int32_t output = -2;
  static constexpr std::int32_t scratch = -3;

  std::int32_t peer : 24;  ///< A rank or a switch, or one of the local buffers.
  std::uint32_t is_source : 1;
  std::uint32_t ends_message : 1;  ///< Of the lanes that share a message, this is the last.
  std::uint32_t block : 20;
  std::uint32_t part : 12;  ///< Its place in the message.

  [[nodiscard]] TUTTI_ANYWHERE constexpr bool is_local() const { return peer < 0; }
};

/// What a channel does between two waits: it waits for every peer port, moves the data, then signals them all.
/// Each lane reduces its sources, in order, into each of its sinks. Lanes are independent.
struct Wave {
  static constexpr std::uint32_t everywhere = ~0U;  ///< As `local_at` in a direct program, which reads only inputs.

  std::uint32_t first_port;  ///< Ports lie lane by lane, sources before sinks.
  std::uint32_t lanes;
  std::uint32_t sources;
  std::uint32_t sinks;
  std::uint32_t lag;
  std::uint32_t local_at;  ///< Which source of each lane is a local buffer; `sources` if none is.
  bool reads_input;
  bool completes;

  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t lane_ports() const { return sources + sinks; }
  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t ports() const { return lanes * lane_ports(); }
};

/// A channel's place in its program. Round r runs each wave on slice r - lag, where that slice exists.
class Playhead {
 public:
  TUTTI_ANYWHERE Playhead(const Wave* waves, std::uint32_t count, std::uint32_t slices)
      : waves_(waves), count_(count), slices_(slices), left_(std::uint64_t{count} * slices) {
    skip_idle_waves();
  }

  [[nodiscard]] TUTTI_ANYWHERE bool done() const { return left_ == 0; }
  [[nodiscard]] TUTTI_ANYWHERE bool is_last() const { return left_ == 1; }
  [[nodiscard]] TUTTI_ANYWHERE std::uint32_t index() const { return index_; }
  [[nodiscard]] TUTTI_ANYWHERE const Wave& wave() const { return waves_[index_]; }
  [[nodiscard]] TUTTI_ANYWHERE std::uint32_t slice() const { return round_ - wave().lag; }

  TUTTI_ANYWHERE void advance() {
    --left_;
    next_wave();
    skip_idle_waves();
  }

 private:
  TUTTI_ANYWHERE void next_wave() {
    if (++index_ < count_) return;
    index_ = 0;
    ++round_;
  }
  TUTTI_ANYWHERE void skip_idle_waves() {
    while (!done() && slice() >= slices_) next_wave();  // Before its first slice, slice() wraps around.
  }

  const Wave* waves_;
  std::uint32_t count_;
  std::uint32_t slices_;
  std::uint64_t left_;
  std::uint32_t round_ = 0;
  std::uint32_t index_ = 0;
};

/// Maps blocks, channels and slices to bytes. Programs hold no sizes, so this is all that a size changes.
///
///   buffer  │          block 0          │          block 1          │ block 2 (short)  │
///   block   │ slice 0     │ slice 1     │
///   slice   │ ch 0 │ ch 1 │ ch 0 │ ch 1 │
struct Slicing {
  std::uint64_t total_bytes;  ///< Of all blocks together.
  std::uint64_t block_bytes;
  std::uint32_t slice_bytes;  ///< For one channel; a multiple of 16.
  std::uint32_t slices;
  std::uint32_t channels;

  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint64_t offset_in_block(std::uint32_t channel,
                                                                       std::uint32_t slice) const {
    return (std::uint64_t{slice} * channels + channel) * slice_bytes;
  }

  /// The slices of all channels, but for empty ones at the end.
  [[nodiscard]] constexpr std::uint64_t pieces() const { return (length_of(0) + slice_bytes - 1) / slice_bytes; }

  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint64_t length_of(std::uint32_t block) const {
    const std::uint64_t start = block * block_bytes;
    return start >= total_bytes ? 0 : total_bytes - start < block_bytes ? total_bytes - start : block_bytes;
  }

  /// The length of the slice at `offset` in a block. Simple signals even an empty one.
  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t bytes_at(std::uint32_t block, std::uint64_t offset) const {
    const auto least = [](std::int64_t a, std::int64_t b) { return a < b ? a : b; };
    const auto block_length =
        least(static_cast<std::int64_t>(block_bytes), static_cast<std::int64_t>(total_bytes - block * block_bytes));
    const std::int64_t length = least(block_length - static_cast<std::int64_t>(offset), slice_bytes);
    return length < 0 ? 0 : static_cast<std::uint32_t>(length);
  }
};

}  // namespace tutti
