#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "runtime/call_lines.hpp"
#include "runtime/health/health.hpp"
#include "runtime/launcher.hpp"
#include "runtime/parcels.hpp"
#include "runtime/planner.hpp"
#include "runtime/request.hpp"

namespace tutti {

class MoeExchange;
struct TokenRequest;
struct TokenTerms;

/// One rank's end of a communicator.
class Communicator {
 public:
  /// Returns once all ranks have joined.
  Communicator(std::unique_ptr<Backend> backend, std::unique_ptr<Bootstrap> bootstrap,
               const CommunicatorOptions& options);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return roster_.rank(); }
  [[nodiscard]] int ranks() const { return roster_.ranks(); }
  [[nodiscard]] int max_channels() const { return topology_.library.max_channels; }
  [[nodiscard]] int device() const { return transports_.inbox().device(); }
  [[nodiscard]] bool launch_blocks() const { return backend_->launch_blocks(); }

  /// Throws if the request can never run.
  void check(const Request& request);
  /// In order. Small ones that follow each other share a kernel, on the first one's stream.
  void run(std::span<const Request> requests);
  void run(const Request& request) { run({&request, 1}); }
  void check(const Transfer& transfer) const;
  /// All of one group's sends and receives, at once, on the first one's stream. Those with one peer and direction keep
  /// their order.
  void exchange(std::span<const Transfer> transfers);
  [[nodiscard]] Seconds estimate(const Request& request);
  [[nodiscard]] bool allows_direct_calls() const { return direct_.is_possible(); }
  [[nodiscard]] bool maps_windows() const { return direct_.maps_windows(); }
  /// Where it maps windows, all ranks must call this together.
  kernels::Window add_window(void* buffer, Bytes bytes);
  /// Waits for the calls that may be using it.
  void remove_window(kernels::Window window);
  /// All ranks must call this together. The result lasts until it is removed, or as long as the communicator.
  MoeExchange& add_token_exchange(const TokenTerms& terms);
  /// Likewise, unless the communicator has failed.
  void remove_token_exchange(const MoeExchange& exchange);
  void run(const MoeExchange& exchange, const TokenRequest& call);
  /// For making another communicator from this one.
  [[nodiscard]] Bootstrap& bootstrap() { return *bootstrap_; }
  /// Throws the error that a running call has met, if any. Any thread may ask at any time.
  void check_health() const;
  /// The same, but a peer that is gone does not matter if all calls have finished.
  void check_finished_calls() const;
  /// To the default place if `path` is empty.
  void write_flight_record(const std::string& path);

  /// Ends this rank's waits. Any thread may call it while a call is running.
  void abort();
  /// Waits until no call is running or queued.
  void drain();
  /// Also waits until peers have all that this rank sent. No call may follow.
  void finish();
  /// Then tells them that it has left.
  void leave();

  void force(const Constraints& constraints);
  [[nodiscard]] std::optional<Choice> last_choice();
  [[nodiscard]] Bytes bytes_sent(int peer, std::uint64_t kernels::Counters::*which = &kernels::Counters::bytes_sent);

 private:
  /// Enters it in the flight record and the log. Returns its mark.
  std::uint32_t record(const Request& request, const Planner::Plan* plan);
  void launch(const Request& request, bool is_alone);
  void launch_parcels(std::span<const Transfer> transfers, std::uint32_t mark, kernels::Trim trim = {});

  std::unique_ptr<Bootstrap> bootstrap_;
  std::unique_ptr<Backend> backend_;
  OwnTable own_table_ = OwnTable::load();
  Roster roster_;
  Tuning tuning_;
  Topology topology_;
  InboxLayout layout_;
  Transports transports_;
  Multicast multicast_;
  DirectAccess direct_;
  Planner planner_;
  Launcher launcher_;
  Packer packer_;
  std::vector<std::unique_ptr<MoeExchange>> token_exchanges_;
  Health health_;
  LineSource line_source_;
  bool is_ready_ = false;  // Earlier calls are its own.
  std::optional<Choice> last_choice_;
  std::atomic<bool> has_forced_algorithm_ = false;
  std::atomic<bool> is_meeting_ = false;  // In the bootstrap, which an abort must then cancel.
  std::uint32_t token_exchanges_made_ = 0;
  std::mutex calling_;
};

}  // namespace tutti
