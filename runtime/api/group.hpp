#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/api/handle.hpp"

namespace tutti {

/// The calls that a thread has made since ncclGroupStart.
class Group {
 public:
  /// Null outside a group.
  static Group* current();
  static void open();
  /// The outermost close runs the calls, and throws the first error. It gives ncclInProgress if some go on.
  static ncclResult_t close();

  [[nodiscard]] bool is_outermost() const { return depth_ == 1; }

  void add(Handle& handle, const Request& request);
  void add(Handle& handle, const Transfer& transfer);
  /// A job may wait for other ranks, even those of this group. It follows the transfers of `handle`.
  void add_job(Handle& handle, std::function<void()> job);
  /// A job makes a communicator. `formed` is null on a rank that only helps.
  void add_forming(Handle& handle, const std::shared_ptr<Handle>& formed, std::function<void()> job);
  /// Releases the handle after the group, whether or not that runs.
  void add_release(Handle& handle) { released_.push_back(handle.shared_from_this()); }
  /// A refused call fails the whole group, since its peers could not match what is left.
  void refuse(Failure failure);

  /// Drops the collectives, sends and receives, and says how long the busiest communicator would have taken.
  Seconds simulate();

 private:
  /// One communicator's part, which runs in this order.
  struct Lane {
    std::shared_ptr<Handle> handle;
    std::vector<Request> requests = {};
    std::vector<Transfer> transfers = {};
    std::vector<std::function<void()>> jobs = {};

    /// Each takes as many requests as could share a kernel, or all the transfers.
    [[nodiscard]] std::size_t launches() const {
      return divide_up(requests.size(), kernels::max_hop_calls) + (transfers.empty() ? 0 : 1);
    }
    void launch(std::size_t index) const;
    void join_its_streams() const;
    void run() const;
  };

  Lane& lane_of(Handle& handle);
  ncclResult_t run();
  void launch_on_gpus();
  static void run_together(std::span<const Lane> lanes);

  int depth_ = 0;
  bool forms_ = false;
  std::vector<Lane> lanes_;
  std::vector<std::shared_ptr<Handle>> forming_;
  std::vector<std::shared_ptr<Handle>> released_;
  std::optional<Failure> refusal_;
};

/// Gives `body` the caller's group, or one of its own.
ncclResult_t grouped(const std::function<void(Group&)>& body) noexcept;

}  // namespace tutti
