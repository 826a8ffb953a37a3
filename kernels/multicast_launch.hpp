#pragma once

#include "kernels/launch.hpp"

// What the runtime and the kernels that work through an NVSwitch share.
namespace tutti::kernels {

/// Two views of memory of which every rank has a copy.
struct MulticastViews {
  std::byte* own;
  /// All copies at once. On the host, which emulates the switch, this is a list of them that ends with null.
  void* all;
};

/// A rank writes one half of a channel's memory in a round, and reads what the round before left in the other.
///
///   channel │ rounds so far │ half 0 │ half 1 │
///   half    │ a flag from each rank │ operands │ results │
struct MulticastLayout {
  std::uint32_t flag_bytes;
  std::uint32_t area_bytes;  ///< For a slice of every block.

  static constexpr std::uint32_t counter_bytes = 128;

  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t half_bytes() const { return flag_bytes + 2 * area_bytes; }
  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint64_t start_of(std::uint32_t channel) const {
    return std::uint64_t{channel} * (counter_bytes + 2 * half_bytes());
  }
  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint64_t flags(std::uint32_t channel, std::uint32_t round) const {
    return start_of(channel) + counter_bytes + round % 2 * half_bytes();
  }
  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint64_t area(std::uint32_t channel, std::uint32_t round,
                                                            bool of_results) const {
    return flags(channel, round) + flag_bytes + (of_results ? area_bytes : 0);
  }
};

/// Where one end of a move lies. The switch reduces what is read from all copies, and repeats what is written to them.
enum class Reach : std::uint8_t { user_buffer, own_copy, all_copies };

/// A wave of a rank's program, which takes a slice of each of `blocks` consecutive blocks.
struct Move {
  Reach from;
  Reach to;
  std::uint32_t lag;
  std::uint32_t blocks;
  std::uint32_t first_block;
  std::uint32_t first_user_block;
};

inline constexpr std::uint32_t max_moves = 3;

struct MulticastProgram {
  std::uint32_t count;
  Move moves[max_moves];  ///< By rising lag.
};

struct MulticastLaunch {
  Launch call;  ///< Its FIFOs, scratch and programs are not used.
  MulticastViews views;
  MulticastLayout layout;
  MulticastProgram program;
};

/// Runs all channels on the calling thread, one after another.
void multicast_on_host(const MulticastLaunch& launch, DataType type);
/// A kernel like those of entry_points.hpp, for a MulticastLaunch, with a block for each channel. It needs CUDA and
/// sm_90.
const void* gpu_multicast_kernel(DataType type);

}  // namespace tutti::kernels
