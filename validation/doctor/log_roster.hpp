#pragma once

#include <unordered_map>

#include "validation/doctor/evidence.hpp"
#include "validation/doctor/log_syntax.hpp"

namespace tutti::doctor {

/// A rank while its log is being read.
struct LoggedRank {
  Member member;
  int size = 0;
  std::string id = {};       ///< Of its communicator. Empty where the log does not tell.
  std::uint64_t handle = 0;  ///< The pointer by which its process knows it, or 0 until it is seen.
  std::map<std::pair<int, bool>, std::int64_t> transfers_made = {};  ///< By peer and direction.
};

/// Works out which process and which rank a line is from, and in the end which ranks belong together.
class LogRoster {
 public:
  explicit LogRoster(Evidence& evidence) : evidence_(evidence) {}

  /// Null for a message without an origin.
  Process* process_of(const LogMessage& message);
  /// Takes note of a line that starts or ends a communicator. Returns whether it was one.
  bool read_life(const LogMessage& message, const Process& process);
  /// Null where the line cannot be of any rank.
  LoggedRank* caller(const LogMessage& message, const Process* process, const CallLine& call);
  /// Those that have not ended.
  const std::vector<LoggedRank*>& ranks_of(const Process* process) { return living_[process].ranks; }
  /// Moves the ranks into the evidence.
  void finish();

 private:
  LoggedRank& add(const Process& process, int rank, int size, int device, std::string id);
  void give_handle(LoggedRank& rank, std::uint64_t handle);
  LoggedRank* with_handle(const Process* process, std::uint64_t handle);
  LoggedRank* unbound_rank(const LogMessage& message, const Process& process, std::uint64_t id);
  std::string id_in(std::string_view text, const Process& process);
  void read_nccl_life(const LogMessage& message, const Process& process, Life life);
  void read_tutti_life(const LogMessage& message, const Process& process);
  void forget(const LoggedRank& rank);
  void guess_identities();

  struct Spelling {
    Process* process;
    std::string rival = {};
  };
  struct Living {
    std::vector<LoggedRank*> ranks;
    int identified = 0;  ///< Those with both a rank and an id.
  };

  Evidence& evidence_;
  std::deque<LoggedRank> ranks_;
  std::unordered_map<const Process*, Living> living_;
  std::map<std::pair<std::uint64_t, const Process*>, LoggedRank*> by_handle_;
  std::unordered_map<std::string, Process*> by_origin_;
  /// Then by the host's name in reverse, so that names with the same end are neighbours.
  std::unordered_map<std::int64_t, std::map<std::string, Spelling>> by_pid_;
  std::string origin_;
};

}  // namespace tutti::doctor
