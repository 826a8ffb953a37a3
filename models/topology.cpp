#include "models/topology.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <set>

#include "models/error.hpp"
#include "models/llm/planning_paths.hpp"
#include "models/names.hpp"
#include "models/token_costs.hpp"
#include "models/topology_file.hpp"
#include "models/topology_values.hpp"

namespace tutti {
namespace {

constexpr int many = 1'000'000;
constexpr int max_mesh_gpus = 64;

NvlinkSpec read_nvlink(const Values& values, int gpus) {
  NvlinkSpec nvlink{values.link("nvlink."), values.count_or("nvlink.nodes_per_domain", 1, many, 1),
                    values.choice<NvlinkKind>("nvlink.kind", {"switch", "mesh"}), values.flag("nvlink.reduces")};
  if (nvlink.kind == NvlinkKind::mesh) {
    if (nvlink.nodes_per_domain > 1) values.refuse("nvlink.kind", "is a mesh, so nvlink.nodes_per_domain must be 1");
    if (gpus > max_mesh_gpus) values.refuse("nvlink.kind", fmt::format("is a mesh, of at most {} GPUs", max_mesh_gpus));
    nvlink.reduces = false;  // It describes the switch that a mesh replaces.
  }
  nvlink.nodes_per_rack = values.count_or("nvlink.nodes_per_rack", 1, nvlink.nodes_per_domain, nvlink.nodes_per_domain);
  if (nvlink.nodes_per_rack == nvlink.nodes_per_domain) {
    values.expect_unset({"nvlink.oversubscription", "nvlink.rack_latency"},
                        "fewer nodes_per_rack than nodes_per_domain");
  }
  nvlink.oversubscription = values.get_or("nvlink.oversubscription", parse_ratio, 1.0);
  nvlink.rack_latency = values.get_or("nvlink.rack_latency", parse_duration, nvlink.link.latency / 2);
  nvlink.reduce_efficiency = values.get_or("nvlink.reduce_efficiency", parse_percentage, 1.0);
  return nvlink;
}

PcieTree read_pcie_tree(const Values& values, int gpus) {
  PcieTree tree{values.link("pcie."), values.count_or("node.sockets", 1, 16, 1),
                values.count_or("node.pcie_switches", 0, gpus, 0)};
  if (tree.sockets > 1) tree.socket_link = values.link("socket_link.");
  return tree;
}

NetworkSpec read_network(const Values& values) {
  NetworkSpec network{values.link("pcie."), values.link("nic."), values.count("network.nodes_per_leaf", 1, many),
                      values.get("network.oversubscription", parse_ratio),
                      values.get("network.latency", parse_duration)};
  network.kind = values.choice<NetworkKind>("network.kind", {"rail", "fat_tree", "dragonfly"});
  network.transport = values.choice<NetworkTransport>("network.transport", {"infiniband", "roce", "efa", "slingshot"});
  network.routing = values.choice<Routing>("network.routing", {"adaptive", "ecmp"});
  network.seed = values.count_or("network.seed", 0, INT32_MAX, 0);
  network.reduces = values.flag("network.reduces");
  network.proxy = {values.get_or("nic.message_time", parse_duration, Seconds{}),
                   values.get_or("nic.flush_latency", parse_duration, Seconds{}),
                   values.get_or("nic.many_peers_efficiency", parse_percentage, 1.0),
                   values.get_or("nic.ll_bandwidth", parse_bandwidth, std::optional<Bandwidth>{}),
                   values.get_or("nic.eager_limit", parse_size, std::optional<Bytes>{})};
  network.allows_ll128 = !values.has("nic.allows_ll128") || values.flag("nic.allows_ll128");
  if (values.has("network.nodes")) network.nodes = values.count("network.nodes", 1, many);
  if (network.kind == NetworkKind::dragonfly) values.expect_unset({"network.tiers"}, "a rail network or a fat tree");
  network.tiers = values.count_or("network.tiers", 2, 3, 2);
  if (!network.has_pods()) {
    values.expect_unset({"network.nodes_per_pod", "network.spine_oversubscription"}, "three tiers or a dragonfly");
  }
  // By default a pod has as many rows of nodes as a row has nodes.
  const int row = network.nodes_per_leaf;
  network.nodes_per_pod = values.count_or("network.nodes_per_pod", row, many, row * std::min(row, many / row));
  if (network.nodes_per_pod % row != 0) values.refuse("network.nodes_per_pod", "is not a multiple of nodes_per_leaf");
  network.spine_oversubscription = values.get_or("network.spine_oversubscription", parse_ratio, 1.0);
  return network;
}

/// "gpu3" is short for "gpu0/3".
std::string parse_link_end(const std::string& typed, const Topology& topology) {
  std::string name = boost::to_lower_copy(typed);  // Or "GPU3" would be a switch that no GPU reaches.
  if (name.empty() || name.find(' ') != std::string::npos) throw InputError("'{}' is not a name of one word", name);
  if (!name.starts_with("gpu")) return name;
  const auto [node, gpu] = cut((name.find('/') == std::string::npos ? "0/" : "") + name.substr(3), "/");
  const int most = topology.node_types.empty() ? topology.gpus_per_node - 1 : many;
  return listed_name_of_gpu(parse_count(node, 0, many), parse_count(gpu, 0, most));
}

ListedLink parse_link(std::string_view text, const Topology& topology) {
  const auto [ends, numbers] = cut(text, " at ");
  const auto [a, b] = cut(ends, " - ");
  const auto [bandwidth, latency] = cut(numbers, " after ");
  if (b.empty() || latency.empty()) throw InputError("'{}' is not like 'gpu0 - hub at 50 GB/s after 1 us'", text);
  ListedLink link{
      {parse_link_end(a, topology), parse_link_end(b, topology)}, parse_bandwidth(bandwidth), parse_duration(latency)};
  if (link.ends[0] == link.ends[1]) throw InputError("'{}' joins a device to itself", text);
  return link;
}

void read_lists(const Values& values, Topology& topology) {
  values.each("node.nic_of_gpu", [&](const std::string& text, const std::string& /*location*/) {
    if (topology.nics_per_node == 0) throw InputError("the node has no NICs");
    topology.nic_of_gpu.push_back(parse_count(text, 0, topology.nics_per_node - 1));
  });
  if (values.has("node.nic_of_gpu") && std::ssize(topology.nic_of_gpu) != topology.gpus_per_node) {
    values.refuse("node.nic_of_gpu", fmt::format("needs a NIC for each of {} GPUs", topology.gpus_per_node));
  }
  int typed_nodes = 0;
  values.each("node_types", [&](const std::string& text, const std::string& location) {
    const auto [count, reference] = cut(text, " x ");
    if (reference.empty()) throw InputError("'{}' is not like '4 x hgx-h100'", text);
    typed_nodes += topology.node_types.emplace_back(NodeType{parse_count(count, 1, many), reference, location}).count;
  });
  topology.nodes = std::max(topology.nodes, typed_nodes);
  std::set<std::pair<std::string, std::string>> joined;
  values.each("links", [&](const std::string& text, const std::string& /*location*/) {
    const auto& ends = topology.links.emplace_back(parse_link(text, topology)).ends;
    if (!joined.insert(std::minmax(ends[0], ends[1])).second) {
      throw InputError("{} and {} are joined twice; give one link the sum of the bandwidths", ends[0], ends[1]);
    }
  });
  for (const FaultKind kind : fault_kinds) {
    values.each(path_of(kind), [&](const std::string& text, const std::string& location) {
      topology.faults.emplace_back(parse_fault(kind, boost::to_lower_copy(text))).blame =
          fmt::format("{}: {}: '{}'", location, path_of(kind), text);
    });
  }
}

void apply_override(const std::string& assignment, Settings& settings) {
  const std::string location = "--set " + assignment;
  if (assignment.find('=') == std::string::npos) {
    throw InputError("{}: expected PATH=VALUE, as in nic.bandwidth=800Gb/s", location);
  }
  const auto [path, text] = cut(assignment, "=");
  settings.set(path, {text, "", location});
}

}  // namespace

std::vector<std::string> known_paths() {
  // clang-format off
  std::vector<std::string> paths = {
      "name", "description", "projected", "nodes", "node_types", "placement", "links", "validated", "timed_as",
      "node.gpus", "node.nics", "node.sockets", "node.pcie_switches", "node.nic_of_gpu", "node.cpu",
      "gpu.model", "gpu.multiprocessors", "gpu.cache", "gpu.cache_bandwidth",
      "gpu.memory_bandwidth", "gpu.memory_efficiency", "gpu.memory_latency",
      "nvlink.bandwidth", "nvlink.efficiency", "nvlink.latency", "nvlink.nodes_per_domain", "nvlink.kind",
      "nvlink.reduces", "nvlink.nodes_per_rack", "nvlink.oversubscription", "nvlink.rack_latency",
      "nvlink.reduce_efficiency",
      "pcie.bandwidth", "pcie.efficiency", "pcie.latency",
      "socket_link.bandwidth", "socket_link.efficiency", "socket_link.latency",
      "nic.bandwidth", "nic.efficiency", "nic.latency", "nic.message_time", "nic.flush_latency",
      "nic.many_peers_efficiency", "nic.ll_bandwidth", "nic.eager_limit", "nic.allows_ll128",
      "network.kind", "network.transport", "network.tiers", "network.nodes", "network.nodes_per_leaf",
      "network.nodes_per_pod", "network.oversubscription", "network.spine_oversubscription", "network.latency",
      "network.routing", "network.seed", "network.reduces"};
  // clang-format on
  paths.insert(paths.end(), llm::planning_paths.begin(), llm::planning_paths.end());
  for (const FaultKind kind : fault_kinds) paths.emplace_back(path_of(kind));
  for (std::string& path : library_paths()) paths.push_back(std::move(path));
  for (std::string& path : token_paths()) paths.push_back(std::move(path));
  return paths;
}

std::string listed_name_of_gpu(int node, int gpu) {
  return fmt::format("gpu{}/{}", node, gpu);
}

const LibraryCosts& Topology::costs_of(Library wanted) const {
  if (wanted == Library::tutti) return library;
  if (wanted == default_library()) return *vendor;
  throw InputError("{} has no costs for {}; choose {}tutti, or extend parts/{}", name, name_of(wanted),
                   vendor ? fmt::format("{} or ", name_of(vendor->library)) : "", name_of(wanted));
}

const Topology& Topology::type_of(int node) const {
  for (const NodeType& type : node_types) {
    if (node < type.count) return *type.node;
    node -= type.count;
  }
  return *this;
}

int Topology::rails() const {
  return nic_of_gpu.empty() ? std::min(nics_per_node, gpus_per_node) : nics_per_node;
}

int Topology::rail_of(int gpu) const {
  return nic_of_gpu.empty() ? gpu * rails() / gpus_per_node : nic_of_gpu.at(gpu);
}

std::string Topology::location_of(std::string_view path) const {
  const Setting* setting = settings.find(path);
  if (setting == nullptr) setting = settings.find(path.substr(0, path.find('.')));
  return setting == nullptr ? file + ":1" : setting->location;
}

Settings blank_settings() {
  static const std::vector<std::string> paths = known_paths();
  return Settings(std::vector<std::string_view>(paths.begin(), paths.end()));
}

bool takes_list(std::string_view path) {
  return path == "node.nic_of_gpu" || path == "node_types" || path == "links" || path == "validated" ||
         path == "moe.validated" || path.starts_with("faults.");
}

Topology parse_topology(std::string file, Settings settings, std::span<const std::string> overrides) {
  for (const std::string& assignment : overrides) apply_override(assignment, settings);
  Topology topology{.settings = settings, .file = std::move(file)};

  const Values values(topology);
  topology.name = settings.find("name")->text;
  topology.description = settings.find("description")->text;
  if (settings.find("nodes") != nullptr) topology.nodes = values.count("nodes", 1, many);
  topology.gpus_per_node = values.count("node.gpus", 1, 1024);
  topology.nics_per_node = values.count("node.nics", 0, topology.gpus_per_node * 8);
  if (values.has("gpu.model")) topology.device.model = settings.find("gpu.model")->text;
  if (values.has("gpu.multiprocessors")) topology.device.multiprocessors = values.count("gpu.multiprocessors", 1, many);
  topology.device.cache = values.get_or("gpu.cache", parse_size, topology.device.cache);
  topology.device.cache_bandwidth =
      values.get_or("gpu.cache_bandwidth", parse_bandwidth, topology.device.cache_bandwidth);
  topology.memory = values.link("gpu.memory_");
  if (values.has("timed_as")) topology.timed_in_graphs = values.choice<bool>("timed_as", {"launches", "graphs"});
  topology.projected = values.flag("projected");
  if (settings.has_section("nvlink")) topology.nvlink = read_nvlink(values, topology.gpus_per_node);
  for (const std::string part : {"pcie", "nic", "socket_link"}) {  // A mistake is one even in a part that is not used.
    if (settings.has_section(part)) static_cast<void>(values.link(part + "."));
  }
  if (values.has("node.sockets") || values.has("node.pcie_switches") ||
      (!topology.nvlink && settings.has_section("pcie"))) {
    topology.pcie_tree = read_pcie_tree(values, topology.gpus_per_node);
  }
  if (settings.has_section("network")) topology.network = read_network(values);
  topology.placement = values.choice<PlacementPolicy>("placement", {"compact", "spread", "random"});
  if (topology.placement != PlacementPolicy::compact && !topology.network)
    values.refuse("placement", "needs a network");
  topology.cpu = values.choice<CpuKind>("node.cpu", {"intel", "amd", "arm"});
  topology.library = read_own_costs(values);
  topology.vendor = read_vendor_costs(values, settings);
  read_lists(values, topology);
  return topology;
}

}  // namespace tutti
