#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "models/units.hpp"

namespace tutti {

/// Flows that share links max-min fairly, and timers. A process can make only one: see isolation.hpp.
class FlowNetwork {
 public:
  /// The caller's name for a flow or a timer.
  using Token = std::uint64_t;

  FlowNetwork() = default;
  FlowNetwork(const FlowNetwork&) = delete;
  FlowNetwork& operator=(const FlowNetwork&) = delete;
  virtual ~FlowNetwork() = default;

  /// Links and lanes are numbered in order of creation, and must all exist before the first flow starts.
  virtual int add_link(Bandwidth capacity) = 0;
  /// A way across a link, on which a flow claims the share of `members` flows and never runs faster than `limit`.
  virtual int add_lane(int link, double members, Bandwidth limit) = 0;

  virtual void start_flow(int lane, double bytes, Token token) = 0;
  virtual void set_timer(Seconds time, Token token) = 0;
  /// Reports each flow's end and each timer, in order of time, until none is left. `on_event` may add more.
  virtual void run(const std::function<void(Token)>& on_event) = 0;
  [[nodiscard]] virtual Seconds now() const = 0;
};

/// `horizon` is roughly how long the run will last; times are resolved to a billionth of it.
std::unique_ptr<FlowNetwork> make_flow_network(Seconds horizon);

}  // namespace tutti
