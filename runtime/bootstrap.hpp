#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "runtime/include/nccl.h"

namespace tutti {

ncclUniqueId make_unique_id();

/// Introduces the ranks of a new communicator on one machine. They meet at rank 0, on a socket that has no file
/// and that only processes of the same user who hold the unique id can join. Every wait has a deadline.
class Bootstrap {
 public:
  Bootstrap(const ncclUniqueId& id, int ranks, int rank);
  Bootstrap(const Bootstrap&) = delete;
  Bootstrap& operator=(const Bootstrap&) = delete;
  ~Bootstrap();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }

  template <class Card>
  std::vector<Card> all_gather(const Card& own) {
    static_assert(std::is_trivially_copyable_v<Card>);
    std::vector<Card> cards(ranks_, own);
    exchange(std::as_writable_bytes(std::span(cards)));
    return cards;
  }
  void barrier() { all_gather(std::byte{}); }

 private:
  /// Fills in every other rank's equal share of `cards`.
  void exchange(std::span<std::byte> cards);

  class Sockets;
  int ranks_;
  int rank_;
  std::unique_ptr<Sockets> sockets_;
};

}  // namespace tutti
