#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace tutti::meeting {

/// Who talks to whom. Each unique id serves a block of consecutive ranks, and seats them as a binary heap.
/// The first rank of every later block also has a seat at id 0, behind that id's own block, which joins the heaps
/// into one tree. So a rendezvous knows the neighbours of all who sit at it, and has three to tell to each.
class Tree {
 public:
  struct Seat {
    int id;
    int index;
  };

  Tree(int ranks, int ids) : ranks_(ranks), ids_(ids) {}

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int ids() const { return ids_; }
  [[nodiscard]] int seats_at(int id) const { return first_of(id + 1) - first_of(id) + (id == 0 ? ids_ - 1 : 0); }

  [[nodiscard]] int rank_in(Seat seat) const {
    const int rank = first_of(seat.id) + seat.index;
    return rank < first_of(seat.id + 1) ? rank : first_of(rank - first_of(1) + 1);
  }

  /// The one that decides its parent comes last.
  [[nodiscard]] std::vector<Seat> seats_of(int rank) const {
    const int id = static_cast<int>(((rank + std::int64_t{1}) * ids_ - 1) / ranks_);
    std::vector<Seat> seats = {{id, rank - first_of(id)}};
    if (id > 0 && rank == first_of(id)) seats.push_back({0, first_of(1) + id - 1});
    return seats;
  }

  [[nodiscard]] std::optional<Seat> above(Seat seat) const {
    return seat.index == 0 ? std::nullopt : std::optional(Seat{seat.id, (seat.index - 1) / 2});
  }

  [[nodiscard]] std::vector<Seat> below(Seat seat) const {
    std::vector<Seat> seats;
    for (const int index : {2 * seat.index + 1, 2 * seat.index + 2}) {
      if (index < seats_at(seat.id)) seats.push_back({seat.id, index});
    }
    return seats;
  }

  [[nodiscard]] std::optional<int> parent_of(int rank) const {
    const auto seat = above(seats_of(rank).back());
    return seat ? std::optional(rank_in(*seat)) : std::nullopt;
  }

  [[nodiscard]] std::vector<int> children_of(int rank) const {
    std::vector<int> children;
    for (const Seat seat : seats_of(rank)) {
      for (const Seat child : below(seat)) children.push_back(rank_in(child));
    }
    return children;
  }

  [[nodiscard]] int depth_of(int rank) const {
    const auto parent = parent_of(rank);
    return parent ? 1 + depth_of(*parent) : 0;
  }

  /// No rank lies deeper.
  [[nodiscard]] int depth_limit() const {
    return heap_depth(seats_at(0)) + (ids_ > 1 ? heap_depth(seats_at(ids_ - 1)) : 0);
  }

 private:
  static int heap_depth(unsigned seats) { return static_cast<int>(std::bit_width(seats)) - 1; }
  [[nodiscard]] int first_of(int id) const { return static_cast<int>(std::int64_t{id} * ranks_ / ids_); }

  int ranks_;
  int ids_;
};

}  // namespace tutti::meeting
