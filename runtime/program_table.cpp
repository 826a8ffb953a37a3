#include "runtime/program_table.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace tutti {
namespace {

/// Made at init, and enough for a machine's ranks, since allocating may wait for another rank on the same GPU.
constexpr Bytes chunk_bytes = 2 << 20;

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

std::vector<std::byte> encode(Unrolled program, int ranks) {
  std::vector<std::uint32_t> listed;
  if (ranks > static_cast<int>(kernels::max_peers)) listed = peers_of(program);
  for (Port& port : program.ports) {
    if (listed.empty() || port.is_local()) continue;
    port.peer = static_cast<std::int16_t>(std::ranges::lower_bound(listed, static_cast<std::uint32_t>(port.peer)) -
                                          listed.begin());
  }
  const kernels::ProgramHeader header{static_cast<std::uint32_t>(listed.size()),
                                      static_cast<std::uint32_t>(program.ports.size()),
                                      static_cast<std::uint32_t>(program.waves.size())};
  std::vector<std::byte> bytes;
  for (const auto part :
       {std::as_bytes(std::span<const kernels::ProgramHeader>(&header, 1)), std::as_bytes(std::span(program.ports)),
        std::as_bytes(std::span(program.waves)), std::as_bytes(std::span(listed))}) {
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return bytes;
}

}  // namespace

// Variants only seat the ranks in another order, so one of each shape shows every program.
Verdict judge(const Schedule& schedule) {
  Verdict verdict;
  for (int worker = 0; verdict.fits_a_kernel && worker < schedule.ranks() * schedule.algorithm().shapes; ++worker) {
    const Unrolled program = schedule.unroll(worker % schedule.ranks(), worker / schedule.ranks(), Loops::kept);
    verdict.fits_a_kernel = fits_a_kernel(program);
    verdict.rounds_once = verdict.rounds_once && std::ranges::all_of(program.waves, [&](const Wave& wave) {
                            return wave.sources == 1 || wave.sources == static_cast<std::uint32_t>(schedule.ranks());
                          });
  }
  return verdict;
}

ProgramTable::ProgramTable(Backend& backend, int rank) : backend_(backend), rank_(rank) {
  memory_.push_back(backend.allocate(chunk_bytes));
}

const ProgramTable::Entry& ProgramTable::entry(const Schedule& schedule) {
  const std::tuple key(&schedule.algorithm(), schedule.collective(), schedule.root());
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
  return entries_.emplace(key, load(schedule)).first->second;
}

ProgramTable::Entry ProgramTable::load(const Schedule& schedule) {
  constexpr std::size_t vector_bytes = sizeof(kernels::Vector);
  Entry entry{.variants = static_cast<std::uint32_t>(schedule.variants()), .peers = {}};
  std::vector<std::vector<std::byte>> variants;
  for (int channel = 0; channel < schedule.variants(); ++channel) {
    const Unrolled program = schedule.unroll(rank_, channel);
    if (!fits_a_kernel(program)) throw std::logic_error("a program is too large for a kernel");
    const std::size_t size = variants.emplace_back(encode(program, schedule.ranks())).size();
    for (const Wave& wave : program.waves) entry.most_lanes = std::max(entry.most_lanes, wave.lanes);
    for (const std::uint32_t peer : peers_of(program)) entry.peers.push_back(static_cast<int>(peer));
    entry.vectors = std::max(entry.vectors, static_cast<std::uint32_t>((size + vector_bytes - 1) / vector_bytes));
  }
  std::vector<std::byte> bytes;
  for (std::vector<std::byte>& variant : variants) {
    variant.resize(entry.vectors * vector_bytes);
    bytes.insert(bytes.end(), variant.begin(), variant.end());
  }
  if (used_ + bytes.size() > chunk_bytes) {
    memory_.push_back(backend_.allocate(std::max<Bytes>(chunk_bytes, bytes.size())));
    used_ = 0;
  }
  std::byte* place = memory_.back()->address() + used_;
  backend_.copy(place, bytes.data(), bytes.size());
  used_ += bytes.size();
  entry.programs = reinterpret_cast<const kernels::Vector*>(place);
  return entry;
}

}  // namespace tutti
