#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/allowed_choices.hpp"
#include "runtime/backend.hpp"
#include "runtime/bootstrap.hpp"

namespace tutti {

/// From an ncclConfig_t. NCCL_MIN_CTAS and NCCL_MAX_CTAS override them.
struct CommunicatorOptions {
  std::optional<int> min_channels = {};
  std::optional<int> max_channels = {};
  const void* handle = nullptr;  ///< For the log.
};

/// What a rank tells all others about itself.
struct Member {
  DeviceInfo device;
  std::uint64_t host = 0;
  std::uint64_t process = 0;
  std::uint64_t choices = 0;  ///< A hash of the settings that all ranks must share.
  std::uint64_t tuning = 0;   ///< Likewise of its tuning table.
  int min_channels = 1;
  int max_channels = INT32_MAX;
  bool may_share = false;
  bool avoids_peer_memory = false;
  bool avoids_host_memory = false;
  bool avoids_direct_access = false;
  bool wants_a_self_test = false;
};

/// Who is in a communicator, and the settings that they agree on.
class Roster {
 public:
  /// Throws on every rank if they cannot work together.
  Roster(Bootstrap& bootstrap, const DeviceInfo& device, const CommunicatorOptions& options, std::uint64_t tuning = 0);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] const Member& operator[](int rank) const { return members_[rank]; }
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] BackendKind kind() const { return members_.front().device.kind; }
  [[nodiscard]] const AllowedChoices& allowed() const { return allowed_; }
  [[nodiscard]] bool is_reproducible() const { return reproducible_; }

  /// Equal for ranks that may be able to write each other's memory: those of a clique, or else of a host.
  [[nodiscard]] std::uint64_t island_of(int rank) const;
  /// In order, this rank among them.
  [[nodiscard]] std::vector<int> neighbours() const;
  [[nodiscard]] int largest_island() const;
  [[nodiscard]] bool may_write_directly(int a, int b) const;
  [[nodiscard]] bool may_share_host_memory(int a, int b) const;
  /// Whether ranks may use each other's buffers, if they can write each other's memory.
  [[nodiscard]] bool allows_direct_access() const;
  /// Whether they may do so by address, being in one process.
  [[nodiscard]] bool shares_addresses() const { return allows_direct_access() && all_agree_on(&Member::process); }
  /// How many ranks use this one's GPU.
  [[nodiscard]] int sharers_of(int rank) const { return sharers_.at(members_[rank].device.uuid); }
  /// The least that any rank has.
  [[nodiscard]] Bytes cache_share() const;

 private:
  [[nodiscard]] bool all_agree_on(std::uint64_t Member::*field) const;

  int rank_;
  AllowedChoices allowed_;
  bool reproducible_;
  std::vector<Member> members_;
  std::map<std::array<char, 16>, int> sharers_;
  bool uses_cliques_ = false;
};

}  // namespace tutti
