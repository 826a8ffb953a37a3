#include "models/fabric.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>

#include <map>
#include <tuple>

#include "models/error.hpp"

namespace tutti {
namespace {

// Edges point up, away from the GPUs. A route climbs from both ends to the first device that they share,
// so it never passes through another GPU.
//
//                 spine
//            ┌──────┴──────┐
//         leaf 0        leaf 1       (one for each rail and group of nodes)
//            │             │
//          NIC 0  NVSwitch NIC 1
//            │    ╱      ╲ │
//           GPU 0        GPU 1
struct Cable {
  std::optional<LinkId> up;  // The link after it is the way down.
  Seconds latency{};
  bool staged = false;
};
using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Cable>;
using Vertex = Graph::vertex_descriptor;

enum class Device : std::uint8_t { gpu, nvswitch, nic, leaf, spine };

class Wiring {
 public:
  Wiring(const Topology& topology, std::vector<Link>& links) : topology_(topology), links_(links) {}

  [[nodiscard]] const Graph& graph() const { return graph_; }

  Vertex gpu(const Seat& seat) {
    return device(Device::gpu, seat.node, seat.gpu, [&](Vertex self) {
      if (const auto& nvlink = topology_.nvlink) {
        const Vertex nvswitch = device(Device::nvswitch, seat.domain, 0, [](Vertex) {});
        connect(self, nvswitch, {duplex(LinkKind::nvlink, nvlink->link.usable()), nvlink->link.latency / 2});
      }
      if (const auto& network = topology_.network; network && topology_.nics_per_node > 0) {
        const Vertex nearest = nic(seat.node, seat.gpu * rails() / topology_.gpus_per_node);
        connect(self, nearest,
                {duplex(LinkKind::pcie, network->pcie.usable() * nics_per_rail()), network->pcie.latency, true});
      }
    });
  }

 private:
  // Where NICs outnumber GPUs, those of one GPU act as one wider NIC.
  [[nodiscard]] int rails() const { return std::min(topology_.nics_per_node, topology_.gpus_per_node); }
  [[nodiscard]] double nics_per_rail() const { return static_cast<double>(topology_.nics_per_node) / rails(); }
  [[nodiscard]] Bandwidth rail_bandwidth() const { return topology_.network->nic.usable() * nics_per_rail(); }

  Vertex nic(int node, int rail) {
    const NetworkSpec& network = *topology_.network;
    return device(Device::nic, node, rail, [&](Vertex self) {
      connect(self, leaf(node / network.nodes_per_leaf, rail),
              {duplex(LinkKind::nic, rail_bandwidth()), network.nic.latency});
    });
  }

  Vertex leaf(int group, int rail) {
    const NetworkSpec& network = *topology_.network;
    return device(Device::leaf, group, rail, [&](Vertex self) {
      Cable uplinks{std::nullopt, network.latency};
      if (network.oversubscription > 1) {
        uplinks.up = duplex(LinkKind::uplink, rail_bandwidth() * (network.nodes_per_leaf / network.oversubscription));
      }
      connect(self, device(Device::spine, 0, 0, [](Vertex) {}), uplinks);
    });
  }

  /// The device's vertex, which is added and wired upwards on first use.
  template <class WireUp>
  Vertex device(Device kind, int group, int index, WireUp wire_up) {
    const auto [entry, is_new] = vertices_.try_emplace({kind, group, index});
    if (is_new) {
      entry->second = boost::add_vertex(graph_);
      wire_up(entry->second);
    }
    return entry->second;
  }

  LinkId duplex(LinkKind kind, Bandwidth capacity) {
    links_.insert(links_.end(), {{kind, capacity, false}, {kind, capacity, true}});
    return static_cast<LinkId>(links_.size()) - 2;
  }

  void connect(Vertex lower, Vertex upper, const Cable& cable) { boost::add_edge(lower, upper, cable, graph_); }

  const Topology& topology_;
  std::vector<Link>& links_;
  Graph graph_;
  std::map<std::tuple<Device, int, int>, Vertex> vertices_;
};

class AscentRecorder : public boost::default_bfs_visitor {
 public:
  explicit AscentRecorder(std::vector<Fabric::Ascent>& ascents) : ascents_(&ascents) {}

  void tree_edge(Graph::edge_descriptor edge, const Graph& graph) const {
    Fabric::Ascent ascent = *std::ranges::find(*ascents_, boost::source(edge, graph), &Fabric::Ascent::top);
    const Cable& cable = graph[edge];
    ascent.top = boost::target(edge, graph);
    ascent.latency += cable.latency;
    ascent.staged = ascent.staged || cable.staged;
    if (cable.up) ascent.links.push_back(*cable.up);
    ascents_->push_back(ascent);
  }

 private:
  std::vector<Fabric::Ascent>* ascents_;
};

std::vector<Fabric::Ascent> climb(const Graph& graph, Vertex gpu) {
  std::vector<Fabric::Ascent> ascents(1);
  ascents.front().top = gpu;
  std::map<Vertex, boost::default_color_type> visited;  // Sparse, since a climb sees only a few devices.
  boost::queue<Vertex> queue;
  boost::breadth_first_visit(graph, gpu, queue, AscentRecorder(ascents), boost::make_assoc_property_map(visited));
  return ascents;
}

[[noreturn]] void report_unreachable(const Topology& topology, const Seat& seat) {
  const bool has_nics = topology.nics_per_node > 0;
  const bool blames_nvlink = !topology.nvlink && seat.node == 0;
  const char* key = has_nics ? "network" : "node.nics";
  throw InputError("{}: GPU {} of node {} is unreachable from GPU 0 of node 0: no NVLink joins them, and {}",
                   topology.location_of(blames_nvlink ? "nvlink" : key), seat.gpu, seat.node,
                   has_nics ? "there is no network" : "the nodes have no NICs");
}

}  // namespace

Fabric::Fabric(Topology topology, Placement seats) : topology_(std::move(topology)), seats_(std::move(seats)) {
  Wiring wiring(topology_, links_);
  std::map<Vertex, LinkId> memory_of_gpu;
  for (const Seat& seat : seats_) {
    const Vertex gpu = wiring.gpu(seat);
    const auto [memory, is_new] = memory_of_gpu.try_emplace(gpu, static_cast<LinkId>(links_.size()));
    if (is_new) links_.push_back({LinkKind::memory, topology_.memory.usable()});
    memories_.push_back(memory->second);
    ascents_.push_back(climb(wiring.graph(), gpu));
  }
  for (int rank = 1; rank < ranks(); ++rank) {
    if (!find_route(0, rank)) report_unreachable(topology_, seats_[rank]);
  }
}

std::optional<Route> Fabric::find_route(int from, int to) const {
  if (memories_[from] == memories_[to]) return Route{{}, topology_.memory.latency, false};
  for (const Ascent& up : ascents_[from]) {
    const auto down = std::ranges::find(ascents_[to], up.top, &Ascent::top);
    if (down == ascents_[to].end()) continue;
    Route route{up.links, up.latency + down->latency, up.staged};
    std::for_each(down->links.rbegin(), down->links.rend(), [&](LinkId link) { route.links.push_back(link + 1); });
    return route;
  }
  return std::nullopt;
}

Route Fabric::route(int from, int to) const {
  return find_route(from, to).value();
}

}  // namespace tutti
