#include <simgrid/s4u.hpp>

#include <simgrid/version.h>  // Needs the macros of the header above.

#include <cmath>
#include <queue>
#include <set>
#include <unordered_map>

#include "sim/flow_network.hpp"

// All of Tutti's calls to SimGrid. There are no actors: flows are host-to-host communications, started between
// calls to run_until().
namespace tutti {
namespace {

namespace s4u = simgrid::s4u;

constexpr double clock_precision = 1e-9;  // SimGrid's default, in its own unit of time.

class SimGridNetwork final : public FlowNetwork {
 public:
  // SimGrid's precision is absolute and its clock a double, so its unit of time is set to the horizon.
  explicit SimGridNetwork(Seconds horizon) : unit_(horizon) {
    xbt_log_control_set("root.thresh:error");
    engine_ = new s4u::Engine("tutti");  // Never deleted: the process ends with the run.
    // CM02 shares links without TCP's corrections once the window and cross-traffic are off. It weighs a flow by
    // 1 / latency, which gives each lane its share; the factor keeps that latency from taking any time.
    for (const char* setting :
         {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:1e100", "network/latency-factor:1e-15"}) {
      s4u::Engine::set_config(setting);
    }
#if SIMGRID_VERSION >= 40000
    zone_ = engine_->get_netzone_root()->add_netzone_star("fabric");
#else
    zone_ = s4u::create_star_zone("fabric");
#endif
    sink_ = new_host({});

    // run_until() returns as soon as the set of vetoed activities is not empty, which makes it stop at each end.
    engine_->track_vetoed_activities(&interruptions_);
    const auto on_end = [this](const s4u::Activity& flow) {
      const auto found = flows_.find(&flow);
      if (found == flows_.end()) return;
      interruptions_.insert(found->second.comm.get());
      ended_.push_back(std::move(found->second));
      flows_.erase(found);
    };
#if SIMGRID_VERSION >= 33400
    s4u::Comm::on_completion_cb(on_end);
#else
    s4u::Activity::on_completion_cb(on_end);
#endif
  }

  int add_link(Bandwidth capacity) override {
    links_.push_back(new_link(capacity)->seal());
    return static_cast<int>(links_.size()) - 1;
  }

  int add_lane(int link, double members, Bandwidth limit) override {
    s4u::Link* own = new_link(limit);
    own->set_latency(1 / members)->set_sharing_policy(s4u::Link::SharingPolicy::FATPIPE)->seal();
    sources_.push_back(new_host({s4u::LinkInRoute(own), s4u::LinkInRoute(links_[link])}));
    return static_cast<int>(sources_.size()) - 1;
  }

  void start_flow(int lane, double bytes, Token token) override {
    seal();
    if (s4u::Engine::get_clock() + clock_precision < clock_) advance_to(clock_);
    const auto payload = static_cast<std::uint64_t>(std::max(1.0, std::ceil(bytes)));
    s4u::CommPtr comm = s4u::Comm::sendto_async(sources_[lane], sink_, payload);
    flows_.emplace(comm.get(), Flow{comm, token});
  }

  void set_timer(Seconds time, Token token) override {
    timers_.emplace(time / unit_, token);
  }

  void run(const std::function<void(Token)>& on_event) override {
    seal();
    const auto timer_is_due = [this] { return !timers_.empty() && timers_.top().first <= clock_ + clock_precision; };
    while (!flows_.empty() || !timers_.empty()) {
      if (flows_.empty()) {
        clock_ = std::max(clock_, timers_.top().first);  // The engine catches up when it has work again.
      } else if (!timer_is_due()) {
        clock_ = advance_to(timers_.empty() ? -1 : timers_.top().first);
      }
      if (timers_.empty() && ended_.empty()) throw std::logic_error("SimGrid stopped with flows under way");
      for (const Flow& flow : std::exchange(ended_, {})) on_event(flow.token);
      while (timer_is_due()) {
        const Token token = timers_.top().second;
        timers_.pop();
        on_event(token);
      }
    }
  }

  [[nodiscard]] Seconds now() const override {
    return clock_ * unit_;
  }

 private:
  struct Flow {
    s4u::CommPtr comm;
    Token token = 0;
  };
  using Timer = std::pair<double, Token>;

  s4u::Link* new_link(Bandwidth capacity) {
    const double per_unit = capacity.bytes_per_second * unit_.count();
#if SIMGRID_VERSION >= 40000
    return zone_->add_link(std::to_string(names_++), per_unit);
#else
    return zone_->create_link(std::to_string(names_++), per_unit);
#endif
  }

  /// In a star zone, a host's way to the centre is the whole path of its flows.
  s4u::Host* new_host(const std::vector<s4u::LinkInRoute>& route) {
#if SIMGRID_VERSION >= 40000
    s4u::Host* host = zone_->add_host(std::to_string(names_++), 1.0)->seal();
#else
    s4u::Host* host = zone_->create_host(std::to_string(names_++), 1.0)->seal();
#endif
#if SIMGRID_VERSION >= 33500
    zone_->add_route(host, nullptr, route, true);
#else
    zone_->add_route(host->get_netpoint(), nullptr, nullptr, nullptr, route, true);
#endif
    return host;
  }

  /// Stops earlier where a flow ends, and returns the time.
  double advance_to(double time) {
    interruptions_.clear();  // A flow also passes through the set as it is made.
    engine_->run_until(time);
    return s4u::Engine::get_clock();
  }

  void seal() {
    if (!std::exchange(sealed_, true)) zone_->seal();
  }

  Seconds unit_;
  double clock_ = 0;
  s4u::Engine* engine_ = nullptr;
  s4u::NetZone* zone_ = nullptr;
  s4u::Host* sink_ = nullptr;
  bool sealed_ = false;
  int names_ = 0;
  std::vector<s4u::Link*> links_;
  std::vector<s4u::Host*> sources_;
  std::unordered_map<const s4u::Activity*, Flow> flows_;
  std::vector<Flow> ended_;
  std::set<s4u::Activity*> interruptions_;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
};

}  // namespace

std::unique_ptr<FlowNetwork> make_flow_network(Seconds horizon) {
  return std::make_unique<SimGridNetwork>(horizon);
}

}  // namespace tutti
