#include "sim/explanation.hpp"

#include <algorithm>
#include <map>

namespace tutti {

std::vector<Explanation::BusyLink> busiest_links(const Job& job, const Fabric& fabric) {
  const ResourceTimes times(job);
  std::map<LinkKind, Explanation::BusyLink> busiest;
  for (int id = 0; id < std::ssize(job.graph->resources); ++id) {
    const TaskGraph::Resource& resource = job.graph->resources[id];
    const Seconds busy = times.in_slice(id) * job.slicing.slices;
    if (busy == Seconds{}) continue;
    Explanation::BusyLink& known = busiest[resource.kind];
    if (abs(busy - known.busy) < 1e-6 * busy) {
      known.alike += resource.members;
    } else if (busy > known.busy) {
      known = {fabric.name_of_link(resource.example), resource.kind, resource.members,
               fabric.links()[resource.example].capacity, busy};
    }
  }
  std::vector<Explanation::BusyLink> links;
  for (auto& entry : busiest) links.push_back(std::move(entry.second));
  std::ranges::sort(links, std::greater(), &Explanation::BusyLink::busy);
  return links;
}

}  // namespace tutti
