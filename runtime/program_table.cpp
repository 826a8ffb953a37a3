#include "runtime/program_table.hpp"

#include <algorithm>
#include <stdexcept>

#include "algorithms/registry.hpp"
#include "models/workload.hpp"

namespace tutti {
namespace {

std::vector<std::byte> encode(const Unrolled& program) {
  const kernels::ProgramHeader header{static_cast<std::uint32_t>(program.ports.size()),
                                      static_cast<std::uint32_t>(program.waves.size())};
  std::vector<std::byte> bytes;
  for (const auto part : {std::as_bytes(std::span<const kernels::ProgramHeader>(&header, 1)),
                          std::as_bytes(std::span(program.ports)), std::as_bytes(std::span(program.waves))}) {
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return bytes;
}

/// All ranks must reach the same verdict, so each looks at every rank's program. A root changes little of its size.
bool fits_a_kernel(const Schedule& schedule) {
  for (int worker = 0; worker < schedule.ranks() * schedule.variants(); ++worker) {
    const Unrolled program = schedule.unroll(worker % schedule.ranks(), worker / schedule.ranks());
    const auto is_wide = [](const Wave& wave) { return wave.ports() > kernels::max_wave_ports; };
    if (encode(program).size() > kernels::max_program_bytes || std::ranges::any_of(program.waves, is_wide))
      return false;
  }
  return true;
}

}  // namespace

ProgramTable::ProgramTable(const Layout& layout, int rank) {
  for (const Algorithm& algorithm : all_algorithms()) {
    for (const Collective collective : algorithm.collectives) {
      if (!objection_to(algorithm, collective, layout).empty() || !fits_a_kernel({algorithm, collective, layout}))
        continue;
      for (int root = 0; root < (has_root(collective) ? layout.ranks() : 1); ++root) {
        entries_[{&algorithm, collective, root}] = append(Schedule(algorithm, collective, layout, root), rank);
      }
    }
  }
}

const ProgramTable::Entry* ProgramTable::find(const Algorithm* algorithm, Collective collective, int root) const {
  const auto found = entries_.find({algorithm, collective, root});
  return found == entries_.end() ? nullptr : &found->second;
}

ProgramTable::Entry ProgramTable::append(const Schedule& schedule, int rank) {
  constexpr std::size_t vector_bytes = sizeof(kernels::Vector);
  Entry entry{.first_vector = bytes_.size() / vector_bytes,
              .variants = static_cast<std::uint32_t>(schedule.variants())};
  std::vector<std::vector<std::byte>> variants;
  for (int channel = 0; channel < schedule.variants(); ++channel) {
    const Unrolled program = schedule.unroll(rank, channel);
    const std::size_t size = variants.emplace_back(encode(program)).size();
    if (size > kernels::max_program_bytes) throw std::logic_error("a root made a program too large for a kernel");
    for (const Wave& wave : program.waves) entry.most_lanes = std::max(entry.most_lanes, wave.lanes);
    entry.vectors = std::max(entry.vectors, static_cast<std::uint32_t>((size + vector_bytes - 1) / vector_bytes));
  }
  for (std::vector<std::byte>& variant : variants) {
    variant.resize(entry.vectors * vector_bytes);
    bytes_.insert(bytes_.end(), variant.begin(), variant.end());
  }
  return entry;
}

}  // namespace tutti
