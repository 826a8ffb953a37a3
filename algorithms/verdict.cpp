#include "algorithms/verdict.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "algorithms/hop_shape.hpp"

namespace tutti {
namespace {

std::uint64_t most_parts(const Unrolled& program) {
  std::map<int, std::uint64_t> parts;
  std::uint64_t most = 0;
  for (std::size_t index = 0; index < program.waves.size(); ++index) {
    const Unrolled::Count& count = program.counts[index];
    for (const Port& port : program.ports_of(program.waves[index])) {
      if (port.is_local() || port.is_source) continue;
      most = std::max(most, parts[port.peer] += static_cast<std::uint64_t>(count.repeats) * count.parts);
    }
  }
  return most;
}

}  // namespace

std::vector<std::uint32_t> peers_of(const Unrolled& program) {
  std::set<std::uint32_t> peers;
  for (const Port& port : program.ports) {
    if (!port.is_local()) peers.insert(port.peer);
  }
  return {peers.begin(), peers.end()};
}

bool fits_a_kernel(const Unrolled& program) {
  for (std::size_t index = 0; index < program.waves.size(); ++index) {
    if (std::uint64_t{program.waves[index].ports()} * program.counts[index].parts > kernels::max_wave_ports)
      return false;
  }
  return peers_of(program).size() <= kernels::max_peers;
}

// Variants only seat the ranks in another order, so one of each shape shows every program.
Verdict judge(const Schedule& schedule) {
  Verdict verdict;
  for (int worker = 0; verdict.fits_a_kernel && worker < schedule.ranks() * schedule.algorithm().shapes; ++worker) {
    const Unrolled program = schedule.unroll(worker % schedule.ranks(), worker / schedule.ranks(), Loops::kept);
    verdict.fits_a_kernel = fits_a_kernel(program);
    verdict.parts = std::max(verdict.parts, most_parts(program));
    verdict.rounds_once = verdict.rounds_once && std::ranges::all_of(program.waves, [&](const Wave& wave) {
                            return wave.sources == 1 || wave.sources == static_cast<std::uint32_t>(schedule.ranks());
                          });
  }
  for (int rank = 0; verdict.hops && rank < schedule.ranks(); ++rank) {
    const std::optional<kernels::HopShape> shape = hop_shape_of(schedule, rank);
    verdict.hops = shape && verdict.parts == shape->hops();
  }
  return verdict;
}

}  // namespace tutti
