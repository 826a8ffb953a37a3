#include "sim/explanation.hpp"

#include <algorithm>
#include <map>

namespace tutti {

namespace {

class BusiestLinks {
 public:
  explicit BusiestLinks(const Fabric& fabric) : fabric_(fabric) {}

  void add(LinkId id, int alike, Seconds busy) {
    if (busy == Seconds{}) return;
    const Link& link = fabric_.links()[id];
    Explanation::BusyLink& known = busiest_[link.kind];
    if (abs(busy - known.busy) < 1e-6 * busy) {
      known.alike += alike;
    } else if (busy > known.busy) {
      known = {fabric_.name_of_link(id), link.kind, alike, link.capacity, busy};
    }
  }

  [[nodiscard]] std::vector<Explanation::BusyLink> sorted() const {
    std::vector<Explanation::BusyLink> links;
    for (const auto& entry : busiest_) links.push_back(entry.second);
    std::ranges::sort(links, std::greater(), &Explanation::BusyLink::busy);
    return links;
  }

 private:
  const Fabric& fabric_;
  std::map<LinkKind, Explanation::BusyLink> busiest_;
};

}  // namespace

std::vector<Explanation::BusyLink> busiest_links(const Job& job, const Fabric& fabric) {
  const ResourceTimes times(job);
  BusiestLinks links(fabric);
  for (int id = 0; id < std::ssize(job.graph->resources); ++id) {
    const TaskGraph::Resource& resource = job.graph->resources[id];
    links.add(resource.example, resource.members, times.in_slice(id) * job.slicing.slices);
  }
  return links.sorted();
}

Explanation explain_tokens(const TokenJob& job) {
  BusiestLinks links(*job.fabric);
  for (const auto& [resource, busy] : job.busy_times()) {
    if (job.is_link(resource)) links.add(resource, 1, busy);
  }
  Explanation explanation{.latency = job.latency(), .links = links.sorted()};
  explanation.lower_bound = explanation.links.front().busy;
  explanation.bound_cause = explanation.links.front().name;
  return explanation;
}

}  // namespace tutti
