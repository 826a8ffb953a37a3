#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/api/boundary.hpp"
#include "runtime/api/ledger.hpp"
#include "runtime/communicator.hpp"

namespace tutti {

struct Config {
  bool blocking = true;
  CommunicatorOptions options;
};

struct PreMulSum {
  DataType type;
  Scale scale;
};

struct Registration {
  Bytes bytes;
  kernels::Window window = kernels::no_window;
};

/// What an ncclComm_t points to: a communicator from before it is formed until the last call on it has returned.
class Handle : public std::enable_shared_from_this<Handle> {
 public:
  /// Only a working communicator moves data. ncclCommShrink leaves one stopped.
  enum class Stage : std::uint8_t { forming, working, stopped, revoked, finalized };

  /// The handle owns itself until release().
  static std::shared_ptr<Handle> create(int device, const Config& config);
  static Handle& of(ncclComm_t comm) { return required(reinterpret_cast<Handle*>(comm), "the communicator"); }
  [[nodiscard]] ncclComm_t as_comm() { return reinterpret_cast<ncclComm_t>(this); }
  Handle(int device, const Config& config) : device_(device), config_(config) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] bool is_busy() const { return background_jobs_ > 0; }
  [[nodiscard]] const Cancel& cancel_token() const { return cancel_; }
  /// The same on all ranks.
  [[nodiscard]] std::uint64_t job_id() const { return job_id_; }

  // Each of these three asks more than the one before, and throws if the communicator is not that.
  Communicator& formed();
  Communicator& idle();
  Communicator& working();

  /// Waits for the other ranks. A failure stays with the handle, and is thrown too.
  void form(const std::function<std::unique_ptr<Bootstrap>()>& meet);
  void fail(const Failure& failure);
  /// Aborting this handle then also ends the forming of `child`.
  void add_child(const std::shared_ptr<Handle>& child);
  /// Runs `job` on a helper thread, after any earlier one.
  void start(std::function<void()> job);
  /// ncclInProgress or ncclSuccess. Throws the communicator's error, if it has one.
  ncclResult_t poll();

  void finalize() { stage_ = Stage::finalized; }
  /// Ends running calls, but leaves the ranks able to form other communicators.
  void stop(Stage stage);
  /// Waits for the calls that stop() ended, and forgets that they failed.
  void settle();
  /// Ends every wait, from any thread.
  void abort();
  /// Waits for what is running, and gives up the program's share of the handle.
  void release();

  Ledger<int, PreMulSum> operators;
  Ledger<const void*, Registration> registrations;
  Ledger<const void*, Registration> windows;

 private:
  void raise_failure();
  [[nodiscard]] bool was_aborted_on_a_gpu() const { return *cancel_ && device_ >= 0; }

  const int device_;
  const Config config_;
  const Cancel cancel_ = std::make_shared<std::atomic<bool>>(false);
  std::atomic<Stage> stage_ = Stage::forming;
  std::atomic<int> background_jobs_ = 0;

  // Written once, before the stage leaves `forming`.
  std::shared_ptr<Communicator> communicator_;
  std::uint64_t job_id_ = 0;

  std::mutex state_mutex_;
  std::optional<Failure> failure_;
  std::vector<std::weak_ptr<Handle>> children_;

  std::mutex helper_mutex_;  ///< The helper never takes it.
  std::shared_ptr<Handle> self_;
  std::jthread helper_;
};

}  // namespace tutti
