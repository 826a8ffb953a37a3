#include "runtime/peers.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>
#include <mutex>
#include <random>

#include "models/hash.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/local_fabric.hpp"

namespace tutti {
namespace {

/// Unlike a process id alone, this also differs between PID namespaces.
std::uint64_t process_token() {
  static const std::uint64_t salt = [] {
    std::random_device entropy;
    return hash_of(entropy(), entropy());
  }();
  return hash_of(salt, getpid());
}

/// Offers an inbox to the other ranks of this process, for as long as the listing lasts.
class LocalListing {
 public:
  explicit LocalListing(const std::shared_ptr<OwnedInbox>& inbox) {
    const std::lock_guard lock(mutex);
    serial_ = ++last_serial;
    listed[serial_] = inbox;
  }
  LocalListing(const LocalListing&) = delete;
  LocalListing& operator=(const LocalListing&) = delete;
  ~LocalListing() {
    const std::lock_guard lock(mutex);
    listed.erase(serial_);
  }

  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  static std::shared_ptr<OwnedInbox> find(std::uint64_t serial) {
    const std::lock_guard lock(mutex);
    const auto found = listed.find(serial);
    return found == listed.end() ? nullptr : found->second;
  }

 private:
  static inline std::mutex mutex;
  static inline std::uint64_t last_serial = 0;
  static inline std::map<std::uint64_t, std::shared_ptr<OwnedInbox>> listed;
  std::uint64_t serial_ = 0;
};

}  // namespace

Fabric agree_on_fabric(Bootstrap& bootstrap, const DeviceInfo& own) {
  struct Card {
    DeviceInfo device;
    int channel_limit;
    bool may_share;
  };
  const std::vector<Card> cards =
      bootstrap.all_gather(Card{own, environment_count("NCCL_MAX_CTAS", 1, INT_MAX).value_or(INT_MAX),
                                environment_count("NCCL_MULTI_RANK_GPU_ENABLE", 0, 1) == 1});

  std::vector<DeviceInfo> devices;
  int channel_limit = INT_MAX;
  for (const Card& card : cards) {
    const std::size_t rank = devices.size();
    if (card.device.kind != cards.front().device.kind) {
      throw RuntimeError(ncclInvalidUsage, "ranks 0 and {} use different backends; see TUTTI_BACKEND", rank);
    }
    const std::size_t other = std::ranges::find(devices, card.device.uuid, &DeviceInfo::uuid) - devices.begin();
    if (card.device.kind != BackendKind::host && other != rank && !(card.may_share && cards[other].may_share)) {
      throw RuntimeError(ncclInvalidUsage,
                         "ranks {} and {} use the same GPU; set NCCL_MULTI_RANK_GPU_ENABLE=1 if they should", other,
                         rank);
    }
    devices.push_back(card.device);
    channel_limit = std::min(channel_limit, card.channel_limit);
  }
  return local_fabric(devices, channel_limit);
}

std::vector<std::shared_ptr<Inbox>> connect_inboxes(Bootstrap& bootstrap, Backend& backend,
                                                    const std::shared_ptr<OwnedInbox>& own, Bytes shared_bytes) {
  const std::vector<std::uint64_t> processes = bootstrap.all_gather(process_token());
  const bool one_process = std::ranges::count(processes, process_token()) == std::ssize(processes);

  struct Card {
    std::uint64_t serial;
    InboxHandle handle;
  };
  const LocalListing listing(own);
  const std::vector<Card> cards =
      bootstrap.all_gather(Card{listing.serial(), one_process ? InboxHandle{} : own->handle()});

  std::vector<std::shared_ptr<Inbox>> inboxes;
  for (std::size_t rank = 0; rank < cards.size(); ++rank) {
    if (processes[rank] == process_token()) {
      const std::shared_ptr<OwnedInbox> inbox = LocalListing::find(cards[rank].serial);
      if (!inbox) throw RuntimeError(ncclRemoteError, "rank {} failed while the communicator was being made", rank);
      backend.allow_access(*inbox);
      inboxes.push_back(inbox);
    } else {
      inboxes.push_back(backend.map_inbox(cards[rank].handle, shared_bytes));
    }
  }
  bootstrap.barrier();  // Nobody may drop an inbox, or its listing, before all have taken it.
  return inboxes;
}

}  // namespace tutti
