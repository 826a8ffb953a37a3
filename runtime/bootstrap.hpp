#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "runtime/error.hpp"
#include "runtime/include/nccl.h"

namespace tutti {
namespace meeting {
struct Directory;
}

/// This process serves the id's rendezvous in the background, until all ranks have come or TUTTI_INIT_TIMEOUT is
/// over. It need not be one of the ranks.
ncclUniqueId make_unique_id();

/// Once any thread sets it, every wait throws ncclInvalidUsage.
using Cancel = std::shared_ptr<std::atomic<bool>>;

/// Lets the ranks of a communicator exchange small records over TCP, in a logarithmic number of rounds.
/// All of them make the same calls in the same order, each from one thread at a time.
///
/// A call throws ncclRemoteError where a rank has died, was cancelled or has destroyed its Bootstrap, and
/// ncclSystemError after TUTTI_INIT_TIMEOUT. From then on only subgroup() works.
/// An idle Bootstrap has no descriptor or thread of its own.
class Bootstrap {
 public:
  Bootstrap(const ncclUniqueId& id, int ranks, int rank, Cancel cancel = {});
  /// Spreads the ranks over the ids, which all of them list in the same order.
  Bootstrap(std::span<const ncclUniqueId> ids, int ranks, int rank, Cancel cancel = {});
  Bootstrap(const Bootstrap&) = delete;
  Bootstrap& operator=(const Bootstrap&) = delete;
  ~Bootstrap();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  /// Equal on all ranks and different for each communicator. It is no secret.
  [[nodiscard]] std::uint64_t job_id() const;

  [[nodiscard]] meeting::Directory directory() const;

  /// Sizes may differ between ranks.
  std::vector<std::vector<std::byte>> all_gather_bytes(std::span<const std::byte> own);

  template <class Card>
  std::vector<Card> all_gather(const Card& own) {
    static_assert(std::is_trivially_copyable_v<Card>);
    std::vector<Card> cards;
    for (const auto& bytes : all_gather_bytes(std::as_bytes(std::span(&own, 1)))) {
      if (bytes.size() != sizeof own) {
        throw RuntimeError(ncclInvalidUsage, "ranks {} and {} are in different calls", rank(), cards.size());
      }
      Card card = own;
      std::memcpy(static_cast<void*>(&card), bytes.data(), sizeof card);
      cards.push_back(card);
    }
    return cards;
  }
  void barrier();

  /// `members` are ranks of this group, in their new order. Only they call, and the others may be dead.
  /// The result may outlive this object. Cancelling this object interrupts the call, unless that happened before it.
  std::unique_ptr<Bootstrap> subgroup(std::span<const int> members, Cancel cancel = {});

  /// Like setting the Cancel, for this object alone. Any thread may call it.
  void cancel();

 private:
  struct State;
  explicit Bootstrap(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace tutti
