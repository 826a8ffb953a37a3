#include "validation/tuning/contenders.hpp"

#include "algorithms/runtime_limits.hpp"
#include "models/topology_file.hpp"
#include "sim/tuning/shortlist.hpp"

namespace tutti::tuning {
namespace {

constexpr int breadth = 2;

Fabric fabric_of(const Team& team, int max_channels) {
  Topology built_in = load_topology(built_in_topology(team.backend() == BenchBackend::host));
  built_in.library.max_channels = max_channels;
  built_in.device.multiprocessors.reset();
  const int on_a_node = (team.ranks() + team.nodes() - 1) / team.nodes();
  const int gpus = std::max(1, team.gpus() / team.nodes());
  Placement seats;
  for (int rank = 0; rank < team.ranks(); ++rank)
    seats.push_back({rank / on_a_node, rank / on_a_node, rank % on_a_node % gpus});
  return planning_fabric(std::move(built_in), std::move(seats), false);
}

}  // namespace

Contenders::Contenders(const Team& team, const TeamCommunicator& comm, const Call& call, const Constraints& constraints)
    : fabric_(fabric_of(team, comm.max_channels())),
      timings_(fabric_, Library::tutti, call, within_the_runtime(fabric_, constraints), comm.allows_direct()),
      choices_(timings_.chooser().tunable_choices()) {}

std::vector<Choice> Contenders::at(Bytes size) const {
  return shortlist(timings_, choices_, size, true, breadth);
}

}  // namespace tutti::tuning
