// The calls that make communicators.
#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/api/gpu.hpp"
#include "runtime/api/group.hpp"
#include "runtime/bootstrap/rendezvous.hpp"

namespace tutti {
namespace {

using meeting::most_ranks;

std::optional<int> setting(const char* name, int value, int least, int most) {
  if (value == NCCL_CONFIG_UNDEF_INT) return std::nullopt;
  if (value >= least && value <= most) return value;
  throw RuntimeError(ncclInvalidArgument, "the config's {} is {}, but must be from {} to {}", name, value, least, most);
}

Config read_config(const ncclConfig_t* given, const Config& if_null = {}) {
  if (given == nullptr) return if_null;
  const auto config = read_versioned(*given, ncclConfig_t NCCL_CONFIG_INITIALIZER, "NCCL_CONFIG_INITIALIZER");
  const auto least = setting("minCTAs", config.minCTAs, 1, INT_MAX);
  return {setting("blocking", config.blocking, 0, 1) != 0,
          {.min_channels = least, .max_channels = setting("maxCTAs", config.maxCTAs, least.value_or(1), INT_MAX)}};
}

void check_rank(int rank, int ranks) {
  if (ranks >= 1 && ranks <= most_ranks && rank >= 0 && rank < ranks) return;
  throw RuntimeError(ncclInvalidArgument, "rank {} of {}: there may be 1 to {} ranks, numbered from 0", rank, ranks,
                     most_ranks);
}

/// Runs a call that puts new handles in `places`. If it returns an error, they are null.
ncclResult_t creating(ncclComm_t* places, int count, const std::function<void(Group&)>& body) {
  const std::span<ncclComm_t> comms(places, places == nullptr || count > most_ranks ? 0 : std::max(count, 0));
  std::ranges::fill(comms, nullptr);
  const ncclResult_t result = grouped([&](Group& group) {
    required(places, "the place for the communicator");
    body(group);
  });
  if (result == ncclSuccess || result == ncclInProgress) return result;
  for (ncclComm_t& comm : comms) {
    if (comm != nullptr) guarded([&] { Handle::of(std::exchange(comm, nullptr)).release(); });
  }
  return result;
}

ncclComm_t add_init(Group& group, std::vector<ncclUniqueId> ids, int ranks, int rank, int device,
                    const Config& config) {
  const auto handle = Handle::create(device, config);
  group.add_forming(*handle, handle, [=, ids = std::move(ids)] {
    handle->form([&] { return std::make_unique<Bootstrap>(std::span(ids), ranks, rank, handle->cancel_token()); });
  });
  return handle->as_comm();
}

ncclResult_t init(ncclComm_t* comm, int ranks, int rank, int id_count, const ncclUniqueId* ids,
                  const ncclConfig_t* config) {
  return creating(comm, 1, [&](Group& group) {
    check_rank(rank, ranks);
    required(ids, "the list of unique ids");
    if (id_count < 1 || id_count > ranks) {
      throw RuntimeError(ncclInvalidArgument, "{} ranks take 1 to {} unique ids, not {}", ranks, ranks, id_count);
    }
    *comm = add_init(group, {ids, ids + id_count}, ranks, rank, choose_device(), read_config(config));
  });
}

/// `members` gives the parent's ranks that join, in their new order. It may wait for other ranks.
ncclComm_t add_child(Group& group, Handle& parent, const Config& config, std::function<std::vector<int>()> members) {
  const auto child = Handle::create(parent.device(), config);
  parent.add_child(child);
  group.add_forming(parent, child, [&parent, child, members = std::move(members)] {
    child->form([&] { return parent.formed().bootstrap().subgroup(members(), child->cancel_token()); });
  });
  return child->as_comm();
}

/// Every rank of the parent takes part. Equal keys keep the parent's order.
std::vector<int> ranks_of_color(Bootstrap& parent, int color, int key) {
  struct Wish {
    int color;
    int key;
  };
  const std::vector<Wish> wishes = parent.all_gather(Wish{color, key});
  std::vector<int> members;
  for (int rank = 0; rank < parent.ranks(); ++rank) {
    if (wishes[rank].color == color) members.push_back(rank);
  }
  std::ranges::stable_sort(members, {}, [&](int rank) { return wishes[rank].key; });
  return members;
}

std::vector<int> survivors(const Communicator& parent, std::span<const int> excluded) {
  std::vector<int> members(parent.ranks());
  std::iota(members.begin(), members.end(), 0);
  for (const int rank : excluded) {
    check_rank(rank, parent.ranks());
    if (rank == parent.rank()) {
      throw RuntimeError(ncclInvalidArgument, "rank {} is excluded, so it must not call ncclCommShrink", rank);
    }
    members[rank] = -1;
  }
  std::erase(members, -1);
  return members;
}

Handle& as_parent(ncclComm_t comm) {
  Handle& parent = Handle::of(comm);
  if (parent.stage() == Handle::Stage::finalized) throw RuntimeError(ncclInvalidUsage, "the parent was finalized");
  return parent;
}

}  // namespace
}  // namespace tutti

using namespace tutti;

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return guarded([&] {
    ncclUniqueId& place = required(id, "the place for the id");
    place = make_unique_id();
  });
}
TUTTI_ALIAS(ncclGetUniqueId);

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  return init(comm, ranks, rank, 1, &id, nullptr);
}
TUTTI_ALIAS(ncclCommInitRank);

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank, ncclConfig_t* config) {
  return init(comm, ranks, rank, 1, &id, config);
}
TUTTI_ALIAS(ncclCommInitRankConfig);

ncclResult_t ncclCommInitRankScalable(ncclComm_t* comm, int ranks, int rank, int id_count, ncclUniqueId* ids,
                                      ncclConfig_t* config) {
  return init(comm, ranks, rank, id_count, ids, config);
}
TUTTI_ALIAS(ncclCommInitRankScalable);

ncclResult_t ncclCommInitAll(ncclComm_t* comms, int ranks, const int* devices) {
  return creating(comms, ranks, [&](Group& group) {
    check_rank(0, ranks);
    const bool on_host = choose_device() < 0;
    if (!on_host && devices != nullptr && *std::min_element(devices, devices + ranks) < 0) {
      throw RuntimeError(ncclInvalidArgument, "GPUs are numbered from 0");
    }
    const ncclUniqueId id = make_unique_id();
    for (int rank = 0; rank < ranks; ++rank) {
      const int device = devices == nullptr ? rank : devices[rank];
      comms[rank] = add_init(group, {id}, ranks, rank, on_host ? -1 : device, {});
    }
  });
}
TUTTI_ALIAS(ncclCommInitAll);

ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t* child, ncclConfig_t* config) {
  return creating(child, 1, [&](Group& group) {
    Handle& parent = as_parent(comm);
    const auto members = [&bootstrap = parent.idle().bootstrap(), color, key] {
      return ranks_of_color(bootstrap, color, key);
    };
    if (color == NCCL_SPLIT_NOCOLOR) return group.add_forming(parent, nullptr, members);
    *child = add_child(group, parent, read_config(config, parent.config()), members);
  });
}
TUTTI_ALIAS(ncclCommSplit);

ncclResult_t ncclCommShrink(ncclComm_t comm, int* excluded, int excluded_count, ncclComm_t* child, ncclConfig_t* config,
                            int flags) {
  return creating(child, 1, [&](Group& group) {
    Handle& parent = as_parent(comm);
    if (flags != NCCL_SHRINK_DEFAULT && flags != NCCL_SHRINK_ABORT) {
      throw RuntimeError(ncclInvalidArgument, "ncclCommShrink has no flags {:#x}", flags);
    }
    if (excluded == nullptr || excluded_count < 1) {
      throw RuntimeError(ncclInvalidArgument, "ncclCommShrink needs at least one rank to exclude");
    }
    const bool stops = flags == NCCL_SHRINK_ABORT;
    auto members = survivors(stops ? parent.formed() : parent.idle(), {excluded, excluded + excluded_count});
    const Config settings = read_config(config, parent.config());
    if (stops) {
      if (parent.stage() == Handle::Stage::working) parent.stop(Handle::Stage::stopped);
      group.add_job(parent, [&parent] { parent.settle(); });
    }
    *child = add_child(group, parent, settings, [members = std::move(members)] { return members; });
  });
}
TUTTI_ALIAS(ncclCommShrink);
