#include "sim/uncontended_flows.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tutti {
namespace {

constexpr double rounding_slack = 1 + 1e-9;

class UncontendedFlows final : public FlowNetwork {
 public:
  explicit UncontendedFlows(std::unique_ptr<FlowNetwork> network) : network_(std::move(network)) {}

  int add_link(Bandwidth capacity) override {
    links_.push_back({capacity.bytes_per_second});
    return network_->add_link(capacity);
  }

  int add_lane(int link, double members, Bandwidth limit) override {
    lanes_.push_back({link, std::min(limit.bytes_per_second, links_[link].capacity)});
    return network_->add_lane(link, members, limit);
  }

  void start_flow(int lane, double bytes, Token token) override {
    const double limit = lanes_[lane].limit;
    Link& link = links_[lanes_[lane].link];
    link.asked += limit;
    ++link.flows;
    if (link.asked > link.capacity * rounding_slack) {
      share_timed_flows(link);
      return network_->start_flow(lane, bytes, token_of(keep({token, lane})));
    }
    const Seconds end = now() + Seconds(std::max(1.0, std::ceil(bytes)) / limit);
    link.timed.push_back(keep({token, lane, Flow::timed, end, link.timed.size()}));
    network_->set_timer(end, token_of(link.timed.back()));
  }

  void set_timer(Seconds time, Token token) override { network_->set_timer(time, 2 * token); }

  void run(const std::function<void(Token)>& on_event) override {
    network_->run([&](Token token) {
      if (token % 2 == 0) return on_event(token / 2);
      const Flow flow = flows_[token / 2];
      free_.push_back(token / 2);
      if (flow.state == Flow::replaced) return;
      leave(links_[lanes_[flow.lane].link], flow);
      on_event(flow.token);
    });
  }

  [[nodiscard]] Seconds now() const override { return network_->now(); }

 private:
  struct Link {
    double capacity = 0;
    double asked = 0;  // The sum of its flows' limits.
    int flows = 0;
    std::vector<std::size_t> timed = {};
  };
  struct Lane {
    int link = 0;
    double limit = 0;
  };
  struct Flow {
    enum State : std::uint8_t { shared, timed, replaced };

    Token token = 0;
    int lane = 0;
    State state = shared;
    Seconds end{};
    std::size_t place = 0;  // Among its link's timed flows.
  };

  static Token token_of(std::size_t flow) { return 2 * flow + 1; }

  std::size_t keep(const Flow& flow) {
    if (free_.empty()) {
      flows_.push_back(flow);
      return flows_.size() - 1;
    }
    const std::size_t id = free_.back();
    free_.pop_back();
    flows_[id] = flow;
    return id;
  }

  /// A timer cannot be taken back, so it rings for nothing.
  void share_timed_flows(Link& link) {
    std::erase_if(link.timed, [&](std::size_t id) {
      const Flow flow = flows_[id];
      const double bytes_left = std::round((flow.end - now()).count() * lanes_[flow.lane].limit);
      if (bytes_left < 1) return false;
      flows_[id].state = Flow::replaced;
      network_->start_flow(flow.lane, bytes_left, token_of(keep({flow.token, flow.lane})));
      return true;
    });
    for (std::size_t place = 0; place < link.timed.size(); ++place) flows_[link.timed[place]].place = place;
  }

  void leave(Link& link, const Flow& flow) {
    link.asked = --link.flows == 0 ? 0 : link.asked - lanes_[flow.lane].limit;
    if (flow.state != Flow::timed) return;
    flows_[link.timed.back()].place = flow.place;
    link.timed[flow.place] = link.timed.back();
    link.timed.pop_back();
  }

  std::unique_ptr<FlowNetwork> network_;
  std::vector<Link> links_;
  std::vector<Lane> lanes_;
  std::vector<Flow> flows_;
  std::vector<std::size_t> free_;
};

}  // namespace

std::unique_ptr<FlowNetwork> with_uncontended_flows_as_timers(std::unique_ptr<FlowNetwork> network) {
  return std::make_unique<UncontendedFlows>(std::move(network));
}

}  // namespace tutti
