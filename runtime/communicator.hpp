#pragma once

#include <mutex>
#include <optional>

#include "runtime/backend.hpp"
#include "runtime/bootstrap.hpp"
#include "runtime/inbox_layout.hpp"
#include "runtime/planner.hpp"
#include "runtime/program_table.hpp"

namespace tutti {

struct Request {
  Call call;
  const void* input = nullptr;
  void* output = nullptr;
  cudaStream_t stream = nullptr;
};

/// One rank's end of a communicator.
class Communicator {
 public:
  /// Returns once all ranks have joined.
  Communicator(std::unique_ptr<Backend> backend, Bootstrap& bootstrap, int rank);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return planner_.fabric().ranks(); }
  [[nodiscard]] int max_channels() const { return planner_.fabric().topology().library.max_channels; }
  [[nodiscard]] int device() const { return inbox_->device(); }
  [[nodiscard]] bool launch_blocks() const { return backend_->launch_blocks(); }

  /// Throws if the request can never run.
  void check(const Request& request) const;
  void run(const Request& request);
  /// Throws the error that a running call has met, if any. Any thread may ask at any time.
  void check_health() const;

  /// Ends this rank's waits. Any thread may call it while a call is running.
  void abort();
  /// Waits until no call is running or queued.
  void drain();

  void force(const Constraints& constraints);
  [[nodiscard]] std::optional<Choice> last_choice();
  [[nodiscard]] Bytes bytes_sent(int peer);

 private:
  [[nodiscard]] const ProgramTable& programs() const { return planner_.programs(); }
  [[nodiscard]] kernels::Launch launch_for(const Request& request, const Candidate& plan,
                                           const ProgramTable::Entry& program) const;

  int rank_;
  std::unique_ptr<Backend> backend_;
  Planner planner_;
  InboxLayout layout_;
  std::shared_ptr<OwnedInbox> inbox_;
  std::vector<std::shared_ptr<Inbox>> inboxes_;
  std::optional<Choice> last_choice_;
  std::mutex calling_;
};

}  // namespace tutti
