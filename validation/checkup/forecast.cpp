#include "validation/checkup/forecast.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "models/error.hpp"
#include "models/topology_file.hpp"
#include "sim/prediction.hpp"
#include "validation/checkup/path_timer.hpp"

namespace tutti::checkup {
namespace {

/// A seat for each GPU, host by host, whatever the order of the ranks.
Fabric fabric_of(Topology topology, const Sites& sites, std::vector<int>& seat_of_rank) {
  const auto hosts = static_cast<int>(sites.hosts.size());
  if (!topology.network && hosts > 1) {  // A fabric must be connected. Nothing is predicted from this stand-in.
    topology.network = load_topology("parts/host-nodes").network;
    topology.nics_per_node = 1;
    topology.nic_of_gpu.clear();
  }
  std::vector<int> gpus(hosts);
  for (const auto [host, gpu] : sites.ranks) gpus[host] = std::max(gpus[host], gpu + 1);
  Placement seats;
  for (Seat seat : place(topology, {.nodes = hosts, .gpus_per_node = 1})) {
    if (const int room = topology.type_of(seat.node).gpus_per_node; gpus[seat.node] > room) {
      throw InputError("the job uses {} GPUs of {}, but a node of {} has {}", gpus[seat.node], sites.hosts[seat.node],
                       topology.name, room);
    }
    for (; seat.gpu < gpus[seat.node]; ++seat.gpu) seats.push_back(seat);
  }
  std::exclusive_scan(gpus.begin(), gpus.end(), gpus.begin(), 0);
  for (const auto [host, gpu] : sites.ranks) seat_of_rank.push_back(gpus[host] + gpu);
  return {std::move(topology), std::move(seats)};
}

}  // namespace

Topology topology_of(const import::Draft& draft, std::span<const std::string> overrides) {
  std::vector<std::string> assignments = {"name=the detected topology"};
  for (const import::Entry& entry : draft.entries) {
    const auto* items = std::get_if<std::vector<std::string>>(&entry.value);
    assignments.push_back(
        entry.path + "=" +
        (items != nullptr ? fmt::to_string(fmt::join(*items, ", ")) : std::get<std::string>(entry.value)));
  }
  assignments.insert(assignments.end(), overrides.begin(), overrides.end());
  return load_topology(draft.preset, assignments);
}

Forecast forecast_by_site(const Sites& sites, Pair pair) {
  const auto [low_host, low_gpu] = sites.ranks[pair.low];
  const auto [high_host, high_gpu] = sites.ranks[pair.high];
  if (low_host != high_host) return {"between hosts"};
  return {sites.has_gpus && low_gpu == high_gpu ? "within a GPU" : "within a host"};
}

Forecaster::Forecaster(Topology topology, const Sites& sites, const Exchange& exchange)
    : sites_(sites),
      exchange_(exchange),
      has_network_(topology.network.has_value()),
      fabric_(fabric_of(std::move(topology), sites, seat_of_rank_)) {}

Forecast Forecaster::forecast(Pair pair) {
  Forecast forecast = forecast_by_site(sites_, pair);
  const auto [from, to] = std::minmax(seat_of_rank_[pair.low], seat_of_rank_[pair.high]);
  const Route route = fabric_.route(from, to);
  if (route.staged && !has_network_) {
    gap_ = fmt::format("{} has no network", fabric_.topology().name);
    return forecast;
  }
  const Link* narrowest = nullptr;
  for (const LinkId id : route.links) {
    const Link& link = fabric_.links()[id];
    if (narrowest == nullptr || link.capacity.bytes_per_second < narrowest->capacity.bytes_per_second)
      narrowest = &link;
    forecast.links.push_back(name_both_ways(link));
  }
  if (narrowest != nullptr) {
    forecast.kind +=
        fmt::format(" ({}, {:.3g} GB/s)", name_of(narrowest->kind), narrowest->capacity.gigabytes_per_second());
  }
  if (!simulated_.contains(forecast.kind)) {
    simulated_[forecast.kind] = simulate(fabric_.seats()[from], fabric_.seats()[to]);
  }
  forecast.timing = simulated_[forecast.kind];
  if (forecast.timing && narrowest != nullptr) {  // The simulated pair had neither faults nor uplinks.
    Seconds& transfer = forecast.timing->transfer;
    transfer = std::max(transfer, narrowest->capacity.time_for(static_cast<double>(exchange_.size)));
  }
  return forecast;
}

std::string Forecaster::name_both_ways(const Link& link) const {
  const auto name_of_end = [&](int device) {
    const auto [kind, node, index] = fabric_.devices()[device];
    if (node < 0) return fabric_.name_of_device(device);
    if (kind == DeviceKind::gpu && !sites_.has_gpus) return sites_.hosts[node] + "'s memory";
    return fmt::format("{}'s {} {}", sites_.hosts[node], name_of(kind), index);
  };
  const auto nearest_a_gpu = [&](int device) { return std::pair(fabric_.devices()[device].kind, device); };
  const auto [near, far] = std::ranges::minmax(link.from, link.to, {}, nearest_a_gpu);
  return fmt::format("the {} link between {} and {}", name_of(link.kind), name_of_end(near), name_of_end(far));
}

std::optional<Timing> Forecaster::simulate(Seat first, Seat second) {
  Topology topology = fabric_.topology();
  topology.faults.clear();
  topology.library.max_channels = std::min(topology.library.max_channels, exchange_.max_channels);
  const Placement seats = {{0, 0, first.gpu},
                           {first.domain == second.domain ? 0 : 1, first.node == second.node ? 0 : 1, second.gpu}};
  try {
    const std::vector<Prediction> times =
        predict(Fabric(std::move(topology), seats), {.call = {.collective = Collective::sendrecv, .type = DataType::u8},
                                                     .sizes = {latency_bytes, exchange_.size},
                                                     .direct = exchange_.direct});
    return Timing{times[0].time, times[1].time};
  } catch (const InputError& error) {
    gap_ = error.what();
    return std::nullopt;
  }
}

}  // namespace tutti::checkup
