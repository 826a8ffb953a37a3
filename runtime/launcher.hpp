#pragma once

#include "runtime/direct_access.hpp"
#include "runtime/hop_queue.hpp"
#include "runtime/nvlink/multicast.hpp"
#include "runtime/planner.hpp"
#include "runtime/request.hpp"

namespace tutti {

/// Turns planned collectives into launches of the kernels that suit them.
class Launcher {
 public:
  /// The arguments must outlast it.
  Launcher(Backend& backend, const Roster& roster, const InboxLayout& layout, Transports& transports,
           Multicast& multicast, const DirectAccess& direct);

  /// A hop may be held back until flush(), to share a kernel with those that follow.
  void launch(const Request& request, Planner::Plan& plan, bool is_alone);
  void flush() { hops_.flush(); }
  /// Forgets what is held back.
  void clear() { hops_.clear(); }

 private:
  [[nodiscard]] kernels::Site site_for(Protocol protocol) const {
    return transports_.site_for(static_cast<std::size_t>(protocol));
  }
  [[nodiscard]] kernels::Rings rings_for(Protocol protocol) const {
    return layout_.rings_in(transports_.inbox().address(), protocol);
  }
  [[nodiscard]] kernels::Arithmetic arithmetic_of(const Request& request) const;
  [[nodiscard]] kernels::DirectLaunch direct_launch_for(const Request& request, const Planner::Plan& plan) const;
  [[nodiscard]] kernels::Launch launch_for(const Request& request, const Planner::Plan& plan) const;
  void queue_hop(const Request& request, const Planner::Plan& plan);
  void launch_lines(const Request& request, const Planner::Plan& plan);

  Backend& backend_;
  const Roster& roster_;
  const InboxLayout& layout_;
  Transports& transports_;
  Multicast& multicast_;
  const DirectAccess& direct_;
  ProgramTable programs_;
  HopQueue hops_;
};

}  // namespace tutti
