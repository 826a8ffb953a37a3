#include "runtime/program_table.hpp"

#include <algorithm>

#include "algorithms/registry.hpp"
#include "models/workload.hpp"
#include "runtime/error.hpp"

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

}  // namespace

ProgramTable::ProgramTable(const Layout& layout, int rank) {
  for (const Algorithm& algorithm : all_algorithms()) {
    for (const Collective collective : algorithm.collectives) {
      for (int root = 0; root < (has_root(collective) ? layout.ranks() : 1); ++root) {
        entries_[{&algorithm, collective, root}] = append(Schedule(algorithm, collective, layout, root), rank);
      }
    }
  }
}

ProgramTable::Entry ProgramTable::append(const Schedule& schedule, int rank) {
  constexpr std::size_t vector_bytes = sizeof(kernels::Vector);
  Entry entry{.first_vector = bytes_.size() / vector_bytes,
              .variants = static_cast<std::uint32_t>(schedule.variants())};
  std::vector<std::vector<std::byte>> variants;
  for (int channel = 0; channel < schedule.variants(); ++channel) {
    const Unrolled program = schedule.unroll(rank, channel);
    const std::size_t size = variants.emplace_back(encode(program)).size();
    for (const Wave& wave : program.waves) {
      if (wave.ports() > kernels::max_wave_ports || size > kernels::max_program_bytes) {
        throw RuntimeError(ncclInternalError, "{} is too large for a kernel at {} ranks", schedule.algorithm().name,
                           schedule.ranks());
      }
      entry.most_lanes = std::max(entry.most_lanes, wave.lanes);
    }
    entry.vectors = std::max(entry.vectors, static_cast<std::uint32_t>((size + vector_bytes - 1) / vector_bytes));
  }
  for (std::vector<std::byte>& variant : variants) {
    variant.resize(entry.vectors * vector_bytes);
    bytes_.insert(bytes_.end(), variant.begin(), variant.end());
  }
  return entry;
}

}  // namespace tutti
