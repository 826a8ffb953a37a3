#include "runtime/roster.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "models/hash.hpp"
#include "runtime/bootstrap/wire.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"

namespace tutti {
namespace {

/// Unlike a process id alone, this also differs between PID namespaces.
std::uint64_t process_token() {
  static const std::uint64_t salt = meeting::random_word();
  return hash_of(salt, getpid());
}

bool is_on(const char* variable) {
  return environment_count(variable, 0, INT32_MAX).value_or(0) != 0;
}

void expect_agreement(const std::vector<Member>& members) {
  std::map<std::pair<std::uint64_t, std::array<char, 16>>, std::size_t> first_users;
  for (std::size_t rank = 0; rank < members.size(); ++rank) {
    const Member& member = members[rank];
    if (member.device.kind != members.front().device.kind) {
      throw RuntimeError(ncclInvalidUsage, "ranks 0 and {} use different backends; see TUTTI_BACKEND", rank);
    }
    if (member.choices != members.front().choices) {
      throw RuntimeError(ncclInvalidUsage, "ranks 0 and {} differ in NCCL_ALGO, NCCL_PROTO or TUTTI_REPRODUCIBLE",
                         rank);
    }
    const std::size_t other = first_users.try_emplace({member.host, member.device.uuid}, rank).first->second;
    if (member.device.kind != BackendKind::host && other != rank && !(member.may_share && members[other].may_share)) {
      throw RuntimeError(ncclInvalidUsage,
                         "ranks {} and {} use the same GPU, {}; set NCCL_MULTI_RANK_GPU_ENABLE=1 if they should", other,
                         rank, member.device.bus_id.data());
    }
  }
}

}  // namespace

Roster::Roster(Bootstrap& bootstrap, const DeviceInfo& device, const CommunicatorOptions& options, std::uint64_t tuning)
    : rank_(bootstrap.rank()),
      allowed_(AllowedChoices::from_environment()),
      reproducible_(is_on("TUTTI_REPRODUCIBLE")) {
  members_ = bootstrap.all_gather(Member{
      .device = device,
      .host = host_identity(),
      .process = process_token(),
      .choices = hash_of(allowed_.fingerprint(), reproducible_),
      .tuning = tuning,
      .min_channels = environment_count("NCCL_MIN_CTAS", 1, INT32_MAX).value_or(options.min_channels.value_or(1)),
      .max_channels =
          environment_count("NCCL_MAX_CTAS", 1, INT32_MAX).value_or(options.max_channels.value_or(INT32_MAX)),
      .may_share = is_on("NCCL_MULTI_RANK_GPU_ENABLE"),
      .avoids_peer_memory = is_on("NCCL_P2P_DISABLE"),
      .avoids_host_memory = is_on("NCCL_SHM_DISABLE"),
      .avoids_direct_access = is_on("NCCL_P2P_DIRECT_DISABLE"),
      .wants_a_self_test = is_on("NCCL_RUN_DIAGNOSTICS")});
  expect_agreement(members_);

  std::map<std::uint64_t, std::uint64_t> hosts_of_cliques;
  for (const Member& member : members_) {
    ++sharers_[member.device.uuid];
    uses_cliques_ =
        uses_cliques_ || hosts_of_cliques.try_emplace(member.device.clique, member.host).first->second != member.host;
  }
  uses_cliques_ = uses_cliques_ && !hosts_of_cliques.contains(0);
}

std::uint64_t Roster::island_of(int rank) const {
  return uses_cliques_ ? members_[rank].device.clique : members_[rank].host;
}

std::vector<int> Roster::neighbours() const {
  std::vector<int> found;
  for (int rank = 0; rank < ranks(); ++rank) {
    if (island_of(rank) == island_of(rank_)) found.push_back(rank);
  }
  return found;
}

int Roster::largest_island() const {
  std::map<std::uint64_t, int> sizes;
  int largest = 0;
  for (int rank = 0; rank < ranks(); ++rank) largest = std::max(largest, ++sizes[island_of(rank)]);
  return largest;
}

bool Roster::may_write_directly(int a, int b) const {
  const auto avoids = kind() == BackendKind::host ? &Member::avoids_host_memory : &Member::avoids_peer_memory;
  return a == b || (island_of(a) == island_of(b) && !(members_[a].*avoids) && !(members_[b].*avoids));
}

bool Roster::may_share_host_memory(int a, int b) const {
  return kind() != BackendKind::host && island_of(a) == island_of(b) && members_[a].host == members_[b].host &&
         !members_[a].avoids_host_memory && !members_[b].avoids_host_memory;
}

bool Roster::all_agree_on(std::uint64_t Member::*field) const {
  return std::ranges::count(members_, members_.front().*field, field) == ranks();
}

// AMD's GPUs keep users' memory coherent only between kernels.
bool Roster::allows_direct_access() const {
  return kind() != BackendKind::hip && ranks() > 1 && members_.size() <= kernels::max_peers &&
         all_agree_on(&Member::host) && std::ranges::none_of(members_, &Member::avoids_direct_access);
}

Bytes Roster::cache_share() const {
  Bytes least = UINT64_MAX;
  for (int rank = 0; rank < ranks(); ++rank)
    least = std::min(least, members_[rank].device.cache_bytes / sharers_of(rank));
  return least;
}

}  // namespace tutti
