#include "runtime/bootstrap/rendezvous.hpp"

#include <fmt/ranges.h>
#include <sys/resource.h>

#include <future>
#include <unordered_map>
#include <utility>

#include "runtime/bootstrap/own_descriptor.hpp"
#include "runtime/bootstrap/switchboard.hpp"
#include "runtime/bootstrap/tree.hpp"

namespace tutti::meeting {
namespace {

/// Every guest waits on a connection, which is how a death is noticed.
void make_room_for(int guests) {
  constexpr int few = 256;
  rlimit files{};
  if (guests <= few || getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  if (files.rlim_max < static_cast<rlim_t>(guests)) {
    throw RuntimeError(ncclSystemError,
                       "{} ranks share a unique id whose process may open {} files; raise ulimit -n there, or use "
                       "ncclCommInitRankScalable",
                       guests, files.rlim_max);
  }
  raise_the_limit_on_files();
}

class Rendezvous final : public Desk, public std::enable_shared_from_this<Rendezvous> {
 public:
  Rendezvous(std::shared_ptr<Switchboard> board, const Key& key) : board_(std::move(board)), key_(key) {}

  /// Only ever brings the end forward.
  void end_within(std::chrono::seconds timeout) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    if (deadline >= deadline_) return;
    deadline_ = deadline;
    timer_ = board_->after(timeout, [this, timeout] { fail(missed(timeout, absent())); });
  }

  void serve(const Request& request, Message body, const std::shared_ptr<Visit>& visit) override {
    try {
      admit({request.from, Reader(body).take<CheckIn>(), visit});
    } catch (const RuntimeError& error) {
      visit->answer(reply_of(error));
      fail(error.result() == ncclInvalidUsage ? RuntimeError(ncclRemoteError, "{}", error.what()) : error);
    }
  }

 private:
  struct Guest {
    int rank;
    CheckIn said;
    std::shared_ptr<Visit> visit;
  };

  static void expect_a_seat(const Guest& guest) {
    const CheckIn& said = guest.said;
    const bool has_a_seat =
        said.ranks <= most_ranks && guest.rank >= 0 && guest.rank < said.ranks && said.ids > 0 &&
        said.ids <= said.ranks &&
        std::ranges::count(Tree(said.ranks, said.ids).seats_of(guest.rank), said.id, &Tree::Seat::id) > 0;
    if (has_a_seat) return;
    throw RuntimeError(ncclInvalidUsage, "a caller claims to be rank {} of {} at unique id {} of {}, which cannot be",
                       guest.rank, said.ranks, said.id, said.ids);
  }

  [[nodiscard]] Tree tree() const { return {first_->said.ranks, first_->said.ids}; }
  [[nodiscard]] int id() const { return first_->said.id; }

  void admit(const Guest& guest) {
    expect_a_seat(guest);
    if (!first_) {
      first_ = guest;
      make_room_for(tree().seats_at(id()));
    }
    if (guest.said.ranks != tree().ranks()) return settle_count(guest);
    if (guest.said.ids != tree().ids() || guest.said.id != id()) {
      throw RuntimeError(ncclInvalidUsage, "ranks {} and {} were given different lists of unique ids", first_->rank,
                         guest.rank);
    }
    if (!guests_.emplace(guest.rank, guest).second) {
      throw RuntimeError(ncclInvalidUsage, "two callers both claim to be rank {}", guest.rank);
    }
    guest.visit->on_hang_up([weak = weak_from_this(), rank = guest.rank] {
      if (const auto self = weak.lock()) self->fail(RuntimeError(ncclRemoteError, "rank {} failed or left", rank));
    });
    end_within(std::chrono::seconds(guest.said.timeout_seconds));
    if (std::ssize(guests_) == tree().seats_at(id())) introduce();
  }

  /// The lower of the two ranks hears of invalid usage, so that the results do not depend on who came first.
  void settle_count(const Guest& newcomer) {
    const bool is_lower = newcomer.rank < first_->rank;
    const Guest& lower = is_lower ? newcomer : *first_;
    const Guest& higher = is_lower ? *first_ : newcomer;
    const std::string text = fmt::format("rank {} expects {} ranks, but rank {} expects {}", higher.rank,
                                         higher.said.ranks, lower.rank, lower.said.ranks);
    guests_.erase(first_->rank);
    lower.visit->answer(reply_of(RuntimeError(ncclInvalidUsage, "{}", text)));
    const RuntimeError remote(ncclRemoteError, "{}", text);
    higher.visit->answer(reply_of(remote));
    fail(remote);
  }

  void introduce() {
    const Tree seating = tree();
    for (Tree::Seat seat{id(), 0}; seat.index < std::ssize(guests_); ++seat.index) {
      std::vector<Tree::Seat> neighbours = seating.below(seat);
      if (const auto parent = seating.above(seat)) neighbours.push_back(*parent);
      Message contacts;
      for (const Tree::Seat neighbour : neighbours) {
        const Guest& guest = guests_.at(seating.rank_in(neighbour));
        append(contacts, packed(guest.rank, guest.said.contact));
      }
      guests_.at(seating.rank_in(seat)).visit->answer(reply_of(ncclSuccess, contacts));
    }
    board_->close(key_);
  }

  [[nodiscard]] std::vector<int> absent() const {
    std::vector<int> ranks;
    for (int index = 0; first_ && index < tree().seats_at(id()); ++index) {
      if (const int rank = tree().rank_in({id(), index}); !guests_.contains(rank)) ranks.push_back(rank);
    }
    return ranks;
  }

  void fail(const RuntimeError& error) {
    const auto self = shared_from_this();
    const SharedMessage reply = reply_of(error);
    for (const auto& [rank, guest] : guests_) guest.visit->answer(reply);
    board_->close(key_);
  }

  std::shared_ptr<Switchboard> board_;
  Key key_;
  std::optional<Guest> first_;
  std::unordered_map<int, Guest> guests_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::time_point::max();
  Pending timer_;
};

}  // namespace

RuntimeError missed(std::chrono::seconds timeout, std::vector<int> ranks) {
  constexpr std::size_t most_named = 32;
  const std::string more = ranks.size() > most_named ? fmt::format(" and {} more", ranks.size() - most_named) : "";
  ranks.resize(std::min(ranks.size(), most_named));
  return {ncclSystemError,
          "waited {} s (TUTTI_INIT_TIMEOUT) for rank {}{} to join. If all are running, check NCCL_SOCKET_IFNAME",
          timeout.count(), fmt::join(ranks, ", "), more};
}

Invitation open_rendezvous(std::chrono::seconds timeout) {
  const auto board = shared_switchboard();
  const Key key{{random_word(), random_word()}, random_word()};
  // Awaited, so that the thread is idle if the caller forks next.
  auto opening = std::make_shared<std::packaged_task<void()>>([&] {
    const auto rendezvous = std::make_shared<Rendezvous>(board, key);
    board->open(key, rendezvous);
    rendezvous->end_within(timeout);
  });
  auto opened = opening->get_future();
  board->post([task = std::move(opening)] { (*task)(); });
  opened.get();
  return {.key = key, .address = board->address()};
}

}  // namespace tutti::meeting
