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
  void launch(const Request& request, Planner::Plan& plan, std::uint32_t mark, bool is_alone);
  /// A call without elements sends nothing. Later signatures count it, so a rank that makes one alone is found out.
  void skip_empty_call() { ++empty_calls_; }
  void flush() { hops_.flush(); }
  /// Forgets what is held back.
  void clear() { hops_.clear(); }

 private:
  [[nodiscard]] kernels::Site site_for(Protocol protocol) const {
    kernels::Site site = transports_.site_for(static_cast<std::size_t>(protocol));
    site.call = mark_;
    return site;
  }
  [[nodiscard]] std::uint32_t signature_for(const Planner::Plan& plan) const {
    return plan.signature + empty_calls_ * 0x9e3779b9;  // Odd, and spread over all bits.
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
  std::uint32_t mark_ = 1;
  std::uint32_t empty_calls_ = 0;
  ProgramTable programs_;
  HopQueue hops_;
};

}  // namespace tutti
