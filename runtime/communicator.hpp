#pragma once

#include <mutex>
#include <optional>

#include "runtime/backend.hpp"
#include "runtime/bootstrap.hpp"
#include "runtime/inbox_layout.hpp"
#include "runtime/planner.hpp"
#include "runtime/program_table.hpp"

namespace tutti {

/// What PreMulSum multiplies a rank's input by: one element of the call's type.
struct Scale {
  std::uint64_t bits = 0;           ///< The element itself, in the low bytes,
  const void* on_device = nullptr;  ///< or where it is when the call runs.
};

struct Request {
  Call call;
  const void* input = nullptr;
  void* output = nullptr;
  cudaStream_t stream = nullptr;
  std::optional<Scale> scale = {};  ///< Only with ReduceOp::sum.
};

/// One ncclSend or ncclRecv.
struct Transfer {
  bool sends = false;
  int peer = 0;
  void* buffer = nullptr;
  Bytes bytes = 0;
  cudaStream_t stream = nullptr;
};

/// From an ncclConfig_t. NCCL_MIN_CTAS and NCCL_MAX_CTAS override them.
struct CommunicatorOptions {
  std::optional<int> min_channels = {};
  std::optional<int> max_channels = {};
};

/// One rank's end of a communicator.
class Communicator {
 public:
  /// Returns once all ranks have joined.
  Communicator(std::unique_ptr<Backend> backend, std::unique_ptr<Bootstrap> bootstrap, const CommunicatorOptions& options);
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
  void check(const Transfer& transfer) const;
  /// All of one group's sends and receives, at once. Those with one peer and direction keep their order.
  void exchange(std::span<const Transfer> transfers);
  [[nodiscard]] Seconds estimate(const Request& request);
  /// For making another communicator from this one.
  [[nodiscard]] Bootstrap& bootstrap() { return *bootstrap_; }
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

  std::unique_ptr<Bootstrap> bootstrap_;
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
