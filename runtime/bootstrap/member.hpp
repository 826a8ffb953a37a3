#pragma once

#include <future>
#include <map>
#include <optional>
#include <set>

#include "runtime/bootstrap/switchboard.hpp"
#include "runtime/bootstrap/tree.hpp"

namespace tutti::meeting {

/// One rank of one communicator, on the switchboard's thread.
///
/// In a gather, a rank waits for its children's records, calls its parent with those and its own, and hands the
/// reply, which holds everyone's, to its children. While it waits it has a connection to those it waits for, so a
/// death shows at once. A rank that has failed gives the same error to all who call, which spreads it over the tree.
class Member final : public Desk, public std::enable_shared_from_this<Member> {
 public:
  struct Identity {
    Key key;
    std::uint64_t parent_job;
    Tree tree;
    int rank;
    std::chrono::seconds timeout;
  };
  using Outcome = std::shared_ptr<std::promise<SharedMessage>>;

  Member(Switchboard& board, const Identity& identity);

  /// Each of the first three ends by giving `outcome` a reply. One runs at a time.
  void check_in(const std::vector<Invitation>& invitations, Outcome outcome);
  void branch_off(Member& parent, const std::vector<Contact>& contacts, Outcome outcome);
  /// The reply is the records of all ranks, in no particular order.
  void gather(Message record, Outcome outcome);

  void fail(const SharedMessage& error);
  void leave();

  void serve(const Request& request, Message body, const std::shared_ptr<Visit>& visit) override;

 private:
  struct Arrival {
    Request request;
    Message body;
    std::shared_ptr<Visit> visit;
  };

  /// False where this rank has failed, which `outcome` then says.
  bool begin(Outcome outcome);
  void finish(SharedMessage reply);
  void call(Callee callee, Message request, std::function<void(const SharedMessage&)> on_success);
  void call(int rank, Purpose purpose, std::span<const std::byte> body,
            std::function<void(const SharedMessage&)> on_success);
  void expect_neighbours_known() const;
  void watch_neighbours();
  void pass_up_if_complete();
  void pass_down(const SharedMessage& reply);
  [[nodiscard]] std::chrono::milliseconds patience(int levels) const;

  Switchboard& board_;
  Identity own_;
  std::optional<int> parent_;
  std::vector<int> children_;
  std::map<int, Contact> neighbours_;

  Outcome outcome_;
  std::optional<Message> records_;  // While it waits for its children.
  std::size_t awaited_ = 0;         // Replies to check-ins, or children that have yet to take theirs.
  bool passing_down_ = false;
  std::vector<Pending> pending_;
  SharedMessage failure_;

  std::map<int, Arrival> contributions_;
  std::set<std::shared_ptr<Visit>> watchers_;
  std::multimap<std::uint64_t, Arrival> early_;  // For subgroups that this rank has yet to enter, by job.
  std::set<std::uint64_t> entered_;
};

}  // namespace tutti::meeting
