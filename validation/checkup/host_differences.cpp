#include "validation/checkup/host_differences.hpp"

#include <algorithm>
#include <map>

#include "validation/checkup/wording.hpp"

namespace tutti::checkup {

std::vector<Check> differences_between(std::span<const HostChecks> hosts) {
  std::map<std::string, std::map<std::string, std::vector<std::string>>> hosts_by_topic_and_gist;
  for (const auto& [host, checks] : hosts) {
    for (const Check& check : checks) {
      if (!check.gist.empty()) hosts_by_topic_and_gist[check.topic][check.gist].push_back(host);
    }
  }
  std::vector<Check> differences;
  for (const auto& [topic, groups] : hosts_by_topic_and_gist) {
    if (groups.size() < 2) continue;
    std::multimap<std::size_t, std::string> rarest_first;
    for (const auto& [gist, names] : groups) rarest_first.emplace(names.size(), gist + " on " + listed(names));
    std::vector<std::string> parts;
    for (const auto& part : rarest_first) parts.push_back(part.second);
    Check& check = differences.emplace_back(
        Check{"hosts", Status::note, fmt::format("differ in {}: {}", topic, fmt::join(parts, "; "))});
    // A launcher may hide GPUs from a rank, but no ports.
    if (topic != "RDMA") continue;
    check.status = Status::problem;
    check.advice = "The job runs at the pace of the host with the least. Look at its ports with ibstat.";
  }
  if (differences.empty() && hosts.size() > 1)
    return {{"hosts", Status::ok, fmt::format("all {} are alike", hosts.size())}};
  return differences;
}

}  // namespace tutti::checkup
