#include "models/listed_links.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>

#include <algorithm>
#include <map>

#include "models/error.hpp"

namespace tutti {
namespace {

struct Edge {
  int hop = 0;
};
using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Edge>;

struct Paths {
  std::vector<int> last_hops;
  std::vector<int> lengths;
};

class PathRecorder : public boost::default_bfs_visitor {
 public:
  explicit PathRecorder(Paths& paths) : paths_(&paths) {}

  void tree_edge(Graph::edge_descriptor edge, const Graph& graph) const {
    paths_->last_hops[boost::target(edge, graph)] = graph[edge].hop;
    paths_->lengths[boost::target(edge, graph)] = paths_->lengths[boost::source(edge, graph)] + 1;
  }

 private:
  Paths* paths_;
};

Paths shortest_paths(const Graph& graph, int source) {
  const std::size_t vertices = boost::num_vertices(graph);
  Paths paths{std::vector<int>(vertices, absent), std::vector<int>(vertices)};
  std::vector<boost::default_color_type> visited(vertices, boost::white_color);
  boost::queue<Graph::vertex_descriptor> queue;
  boost::breadth_first_visit(graph, source, queue, PathRecorder(paths), visited.data());
  return paths;
}

}  // namespace

ListedLinks::ListedLinks(const Topology& topology, const Placement& seats, std::span<const Attachment> ranks,
                         WiringGraph& wiring)
    : vertex_of_rank_(seats.size(), absent) {
  std::map<std::string, int> vertices;
  for (const ListedLink& link : topology.links) {
    for (const std::string& end : link.ends) {
      if (vertices.try_emplace(end, names_.size()).second) names_.push_back(end);
    }
  }
  std::vector<int> devices(names_.size(), absent);
  for (std::size_t rank = 0; rank < seats.size(); ++rank) {
    const auto found = vertices.find(listed_name_of_gpu(seats[rank].node, seats[rank].gpu));
    if (found == vertices.end()) continue;
    vertex_of_rank_[rank] = found->second;
    devices[found->second] = ranks[rank].gpu;
  }
  std::vector<int> gpus;
  for (int vertex = 0; vertex < std::ssize(devices); ++vertex) {
    if (devices[vertex] != absent) gpus.push_back(vertex);
    if (devices[vertex] == absent) devices[vertex] = wiring.add_device(DeviceKind::listed, absent, vertex);
  }

  Graph graph(names_.size());
  for (const ListedLink& link : topology.links) {
    const int a = vertices.at(link.ends[0]);
    const int b = vertices.at(link.ends[1]);
    const bool staged = link.ends[0].starts_with("nic") || link.ends[1].starts_with("nic");
    const LinkId there =
        wiring.add_peer_cable(devices[a], devices[b], {LinkKind::listed, link.bandwidth, link.latency});
    const auto hop = static_cast<int>(hops_.size());
    hops_.insert(hops_.end(), {{a, there, link.latency, staged}, {b, there + 1, link.latency, staged}});
    boost::add_edge(a, b, Edge{hop}, graph);
    boost::add_edge(b, a, Edge{hop + 1}, graph);
  }

  last_hops_.resize(names_.size());
  for (const int source : gpus) {
    Paths paths = shortest_paths(graph, source);
    const int farthest = std::ranges::max(gpus, {}, [&](int vertex) { return paths.lengths[vertex]; });
    if (paths.lengths[farthest] > max_route_links) {
      throw InputError("{}: the way from {} to {} has {} links, which is past the limit of {}",
                       topology.location_of("links"), names_[source], names_[farthest], paths.lengths[farthest],
                       max_route_links);
    }
    last_hops_[source] = std::move(paths.last_hops);
  }
}

bool ListedLinks::find(int from, int to, Route& route) const {
  const int source = vertex_of_rank_[from];
  int vertex = vertex_of_rank_[to];
  if (source == absent || vertex == absent || last_hops_[source][vertex] == absent) return false;
  while (vertex != source) {
    const Hop& hop = hops_[last_hops_[source][vertex]];
    route.links.push_back(hop.link);
    route.latency += hop.latency;
    route.staged = route.staged || hop.staged;
    vertex = hop.from;
  }
  std::reverse(route.links.begin(), route.links.end());
  return true;
}

}  // namespace tutti
