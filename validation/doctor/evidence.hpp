#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

// What logs, flight records and dumps say about a job, in one form.
namespace tutti::doctor {

inline constexpr std::int64_t unknown = -1;
inline constexpr std::size_t max_calls = 50'000'000;

/// What a call does, in its source's words. `type` and `op` are empty where they do not count.
struct Operation {
  std::string name;
  std::string type = {};
  std::string op = {};

  [[nodiscard]] bool is_send() const { return name == "send"; }
  [[nodiscard]] bool is_transfer() const { return is_send() || name == "recv"; }
  bool operator<(const Operation& other) const {
    return std::tie(name, type, op) < std::tie(other.name, other.type, other.op);
  }
};

struct RecordedCall {
  const Operation* operation = nullptr;  ///< Null for a call whose line is damaged.
  /// Among a rank's collectives, or among its sends to (or receives from) one peer.
  std::int64_t index = 0;
  std::int64_t count = unknown;
  double time = 0;          ///< Since the epoch, or 0.
  std::uint32_t order = 0;  ///< Rises with each call of a process, across communicators.
  int peer = unknown;       ///< Or the root.

  [[nodiscard]] bool is_transfer() const { return operation != nullptr && operation->is_transfer(); }
};

/// A call that was made and has not finished.
struct Pending {
  RecordedCall call;
  bool is_running = false;  ///< Known not to be queued behind other work.
  std::optional<double> seconds = {};
};

struct Process {
  std::string host;  ///< Empty in PyTorch's dumps.
  std::int64_t pid = 0;
  std::string version = {};
  bool uses_sockets = false;
  bool chose_sockets = false;
};

enum class Source : std::uint8_t { log, torch_dump, flight_record };
enum class Life : std::uint8_t { starting, ready, destroyed, aborted, silent, gone };

struct Failure {
  std::string result;
  std::string message;
  int blamed = unknown;
};

/// One rank of one communicator.
struct Member {
  Source source = Source::log;
  int rank = unknown;
  const Process* process = nullptr;
  int device = unknown;
  std::int64_t thread = 0;  ///< That made its first call.
  std::string bus_id = {};
  Life life = Life::ready;
  double time = 0;  ///< Of its flight record.

  std::int64_t made = 0;      ///< Collectives, of which only the latest may be held.
  bool is_cut_short = false;  ///< It may have made more calls than these.
  std::deque<RecordedCall> collectives = {};
  std::vector<RecordedCall> transfers = {};
  std::optional<std::uint64_t> only_stream = {};
  std::vector<Pending> pending = {};
  std::optional<Failure> failure = {};

  [[nodiscard]] bool answered() const { return life != Life::silent && life != Life::gone; }
  /// Null where that collective is not held.
  [[nodiscard]] const RecordedCall* collective(std::int64_t index) const;
  /// Null where it does not hold the other end of that transfer of rank `from`.
  [[nodiscard]] const RecordedCall* counterpart(const RecordedCall& transfer, int from) const;
  /// Orders `transfers` by peer, direction and index, as counterpart() needs them.
  void sort_transfers();
};

struct Communicator {
  std::string name;  ///< As in "communicator 00ab12cd34ef5678".
  int size = 0;
  std::vector<int> listed_ranks = {};  ///< PyTorch's groups go by the job's ranks. Empty means 0 to size - 1.
  std::map<int, Member> members = {};

  [[nodiscard]] std::vector<int> absent_ranks() const;
  [[nodiscard]] bool is_from(Source source) const;
  [[nodiscard]] bool spans_hosts() const;
};

/// A warning or a timeout in a log.
struct Warning {
  const Process* process = nullptr;
  std::string text;
};

class Evidence {
 public:
  Evidence() = default;
  Evidence(Evidence&&) = default;  // A copy would point into the original.

  const Operation* operation(Operation wanted) { return &*operations_.insert(std::move(wanted)).first; }
  Process& process(const std::string& host, std::int64_t pid);
  Communicator& communicator(const std::string& name, int size);
  /// Throws InputError past max_calls.
  std::uint32_t next_order();

  std::map<std::pair<std::string, std::int64_t>, Process> processes;
  std::map<std::string, Communicator> communicators;
  std::vector<Warning> warnings;
  std::vector<std::string> gaps;  ///< What could not be read or asked, as sentences.
  std::vector<std::string> notes;

 private:
  std::set<Operation> operations_;
  std::uint32_t calls_ = 0;
  std::int64_t seats_ = 0;
};

/// A call in Tutti's words, without the operator or the root where the collective has none.
RecordedCall call_named(Evidence& evidence, Operation operation, std::int64_t count, int peer);

}  // namespace tutti::doctor
