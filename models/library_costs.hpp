#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "models/kinds.hpp"
#include "models/units.hpp"

namespace tutti {

/// Which of Tutti's kernels runs a call. A program costs what its protocol does, and the others have costs of their
/// own.
enum class Kernel : std::uint8_t { program, direct, hop_group, lone_hop };

struct ProtocolCosts {
  Seconds step_latency{};      ///< Holds a thread block in each step.
  Seconds peer_latency{};      ///< Likewise, for each peer that one turn of the step reads or writes.
  Seconds signal_latency{};    ///< Delays each message, but not its sender.
  Bandwidth block_bandwidth;   ///< One thread block's loads plus stores.
  double link_efficiency = 1;  ///< Of its stores into a peer, beside the link's own.
  Seconds start_latency{};     ///< In Tutti, what the kernel adds to a launch, and takes again for each further phase.
  Bytes slice = 0;             ///< In Tutti, the most payload that one message carries.
  Bytes window = 0;            ///< In Tutti, what a channel sends at once, shared among up to eight peers.
};

/// Whose constants NCCL or RCCL makes its choices with.
enum class Architecture : std::uint8_t { ampere, hopper, blackwell, gfx942, gfx950 };

/// What a library's launches and kernels cost on one kind of GPU.
struct LibraryCosts {
  Library library = Library::tutti;
  Seconds launch_latency{};
  Seconds channel_latency{};  ///< Added to the launch for each channel.
  int max_channels = 1;
  std::array<ProtocolCosts, protocol_count> protocols = {};

  // Only Tutti has these.
  std::array<ProtocolCosts, 3> shortcuts = {};  ///< Of each Kernel but the first.
  double miss_cost = 0;   ///< What a thread block takes longer for a byte that misses the cache, beside one that hits.
  double store_cost = 0;  ///< Likewise for a byte that it stores, beside one that it loads.
  Bytes switch_slice =
      0;  ///< Through a switch that reduces, a rank needs no FIFO for each peer, and has room for more.
  std::uint32_t ring_units = 0;  ///< 0 until the sizes above have been fitted to a job.

  // Tutti leaves these as they are.
  Architecture architecture = Architecture::ampere;
  int release = 29;             ///< Of NCCL 2, whose rules it follows.
  Seconds send_latency{};       ///< Added to the launch for each peer of a group of sends and receives.
  Seconds piece_latency{};      ///< Added to the signal for each further piece of a message, whose fences queue.
  double reduce_cost = 1;       ///< Each operand after the first, beside one load.
  double byte_reduce_cost = 1;  ///< The same for 8-bit types.
  double fan_out_cost = 1;      ///< Each destination after the first, beside one store.
  double tree_efficiency = 1;   ///< Of NVLink in NCCL's nvls_tree, or of xGMI in RCCL's tree.
  std::optional<Bandwidth> store_bandwidth = {};  ///< What one thread block can store into another GPU.

  [[nodiscard]] const ProtocolCosts& of(Protocol protocol) const {
    return protocols.at(static_cast<std::size_t>(protocol));
  }
  [[nodiscard]] const ProtocolCosts& of(Protocol protocol, Kernel kernel) const {
    return kernel == Kernel::program ? of(protocol) : shortcuts.at(static_cast<std::size_t>(kernel) - 1);
  }
};

class Settings;
class Values;

/// The keys of the sections `library`, `nccl` and `rccl`.
std::vector<std::string> library_paths();
/// The section of a topology that holds a library's costs.
std::string section_of(Library library);
LibraryCosts read_own_costs(const Values& values);
/// Of NCCL or RCCL, whichever was described last.
std::optional<LibraryCosts> read_vendor_costs(const Values& values, const Settings& settings);

}  // namespace tutti
