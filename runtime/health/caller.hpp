#pragma once

#include <list>

#include "runtime/bootstrap/switchboard.hpp"
#include "runtime/health/report.hpp"

namespace tutti::health {

/// Calls queue up at a stopped process.
inline constexpr std::chrono::milliseconds pause_for_a_silent_rank(2000);

/// Puts questions to the other ranks of a communicator, on the switchboard's thread. Its end calls them all off.
class Caller {
 public:
  using Then = std::function<void(Reports)>;

  /// `key` is that of this rank's desk.
  Caller(meeting::Switchboard& board, const meeting::Key& key, std::vector<meeting::Contact> contacts, int rank)
      : board_(board), key_(key), contacts_(std::move(contacts)), rank_(rank) {}

  /// Without `patience`, it fails only once that rank's process is gone, or its machine has been silent for `silence`.
  [[nodiscard]] meeting::Pending call(int rank, meeting::Purpose purpose, const meeting::Message& body,
                                      std::optional<std::chrono::milliseconds> patience, std::chrono::seconds silence,
                                      std::function<void(meeting::SharedMessage)> on_reply);
  /// The reports are never empty.
  void ask(int rank, const Question& question, Then then);
  /// Asks all ranks, this one too, and gives them the verdict if there is one. They form a tree, in which a rank's
  /// parent stands in for it if it does not answer.
  void canvass(const Question& question, const std::optional<Verdict>& verdict, Then then);
  /// For a rank that was canvassed with `body`.
  void canvass_below(const meeting::Message& body, Then then) { canvass_below(rank_, body, std::move(then)); }
  void after(std::chrono::milliseconds delay, meeting::Task task);
  void hang_up() { pending_.clear(); }

 private:
  void canvass_below(int parent, const meeting::Message& body, Then then);
  void request(int rank, meeting::Purpose purpose, const meeting::Message& body, std::chrono::milliseconds patience,
               std::function<void(const meeting::Message&)> on_reply);

  meeting::Switchboard& board_;
  meeting::Key key_;
  std::vector<meeting::Contact> contacts_;
  int rank_;
  std::list<meeting::Pending> pending_;
};

}  // namespace tutti::health
