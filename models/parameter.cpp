#include "models/parameter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "models/names.hpp"
#include "models/topology_file.hpp"

namespace tutti {
namespace {

constexpr std::string_view fitted_folder = "topologies/fitted/";

enum class Unit : std::uint8_t { time, rate, share, factor, none };

Unit unit_of(std::string_view path) {
  if (path.ends_with("latency") || path.ends_with("_time")) return Unit::time;
  if (path.ends_with("bandwidth")) return Unit::rate;
  if (path.ends_with("efficiency")) return Unit::share;
  return path.ends_with("_cost") ? Unit::factor : Unit::none;
}

double parse_cost(std::string_view path, const std::string& text) {
  switch (unit_of(path)) {
    case Unit::time:
      return Microseconds(parse_duration(text)).count();
    case Unit::rate:
      return 1 / parse_bandwidth(text).gigabytes_per_second();
    case Unit::share:
      return 1 / parse_percentage(text);
    default:
      return parse_factor(text);
  }
}

std::string rounded(double value, int digits) {
  return fmt::format("{}", std::stod(fmt::format("{:.{}g}", value, digits)));
}

bool comes_from_a_preset_fit(const Setting& setting) {
  return setting.location.starts_with(fitted_folder);
}

}  // namespace

std::string Parameter::text(double of_cost, int digits) const {
  switch (unit_of(path)) {
    case Unit::time:
      return of_cost < 0.1 ? rounded(1000 * of_cost, digits) + " ns" : rounded(of_cost, digits) + " us";
    case Unit::rate:
      return rounded(1 / of_cost, digits) + " GB/s";
    case Unit::share:
      return rounded(std::clamp(100 / of_cost, 1.0, 100.0), digits) + "%";
    default:
      return rounded(of_cost, digits);
  }
}

double Parameter::cost_of(const std::string& value) const {
  return parse_cost(path, value);
}

double Parameter::least_cost() const {
  return unit_of(path) == Unit::share ? 1 : prior / 1000;
}

bool Parameter::is_of_fabric() const {
  return !path.starts_with("moe.") && std::ranges::none_of(every<Library>(), [&](Library library) {
    return path.starts_with(section_of(library) + ".");
  });
}

std::vector<Parameter> parameters_of(const std::string& name, const Topology& topology,
                                     const std::set<Library>& libraries, bool ranks_share_gpus) {
  // Datasheet rates stay as they are, and efficiencies are fitted in their place.
  std::vector<std::string> paths = {
      "nvlink.efficiency", "nvlink.latency",    "nic.efficiency",   "nic.latency",
      "nic.message_time",  "nic.flush_latency", "nic.ll_bandwidth", "nic.many_peers_efficiency",
      "network.latency"};
  if (topology.nvlink && topology.nvlink->reduces) paths.emplace_back("nvlink.reduce_efficiency");
  if (!topology.nvlink) {
    paths.insert(paths.end(), {"pcie.efficiency", "pcie.latency", "socket_link.efficiency", "socket_link.latency"});
  }
  if (ranks_share_gpus) paths.insert(paths.end(), {"gpu.memory_bandwidth", "gpu.memory_latency"});
  if (ranks_share_gpus && libraries.contains(Library::tutti)) paths.emplace_back("gpu.cache_bandwidth");
  for (const std::string& path : library_paths()) {
    const auto holds_it = [&](Library library) { return path.starts_with(section_of(library) + "."); };
    if (unit_of(path) != Unit::none && std::ranges::any_of(libraries, holds_it)) paths.push_back(path);
  }
  return parameters_at(name, topology, paths);
}

std::vector<Parameter> parameters_at(const std::string& name, const Topology& topology,
                                     const std::vector<std::string>& paths) {
  std::vector<Parameter> parameters;
  for (const std::string& path : paths) {
    const Setting* setting = topology.settings.find(path);
    const double cost = setting == nullptr || setting->text == "none" ? 0 : parse_cost(path, setting->text);
    if (cost > 0) parameters.push_back({path, "", {name}, cost, cost});
  }
  return parameters;
}

std::vector<Parameter> parameters_of_presets(const std::set<std::string>& names, bool of_tokens) {
  std::map<std::pair<std::string, std::string>, Parameter> shared;
  for (const std::string& name : names) {
    const Topology topology = load_topology(name);
    for (const auto& [path, setting] : topology.settings.values()) {
      if (!comes_from_a_preset_fit(setting) || path.starts_with("moe.") != of_tokens) continue;
      const std::string part = cut(setting.location.substr(fitted_folder.size()), ":").first;
      const Parameter first{path, part, {}, parse_cost(path, setting.text), parse_cost(path, setting.unfitted)};
      shared.try_emplace({part, path}, first).first->second.topologies.insert(name);
    }
  }
  std::vector<Parameter> parameters;
  for (auto& entry : shared) parameters.push_back(std::move(entry.second));
  return parameters;
}

std::vector<std::string> unfitting_overrides(const Topology& topology) {
  std::vector<std::string> overrides;
  for (const auto& [path, setting] : topology.settings.values()) {
    if (comes_from_a_preset_fit(setting) && !path.starts_with("moe."))
      overrides.push_back(path + "=" + setting.unfitted);
  }
  return overrides;
}

}  // namespace tutti
