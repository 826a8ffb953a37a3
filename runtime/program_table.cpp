#include "runtime/program_table.hpp"

#include <algorithm>
#include <stdexcept>

#include "algorithms/hop_shape.hpp"
#include "algorithms/verdict.hpp"

namespace tutti {
namespace {

/// Made at init, and enough for a machine's ranks, since allocating may wait for another rank on the same GPU.
constexpr Bytes chunk_bytes = 2 << 20;
constexpr std::size_t vector_bytes = sizeof(kernels::Vector);

std::vector<std::byte> joined(std::initializer_list<std::span<const std::byte>> parts) {
  std::vector<std::byte> bytes;
  for (const auto part : parts) bytes.insert(bytes.end(), part.begin(), part.end());
  bytes.resize((bytes.size() + vector_bytes - 1) / vector_bytes * vector_bytes);
  return bytes;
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
  return joined({std::as_bytes(std::span<const kernels::ProgramHeader>(&header, 1)),
                 std::as_bytes(std::span(program.ports)), std::as_bytes(std::span(program.waves)),
                 std::as_bytes(std::span(listed))});
}

std::vector<std::byte> encode_lines(const Unrolled& program, Protocol protocol, const ProgramTable::Rings& rings) {
  const auto narrow = [](std::uint32_t number) { return static_cast<std::uint16_t>(number); };
  std::vector<kernels::LineWave> waves;
  std::vector<kernels::LinePort> ports;
  std::map<std::pair<int, bool>, std::uint32_t> parts;
  for (const Wave& wave : program.waves_in_order()) {
    const std::size_t waves_left = program.waves.size() - waves.size();
    waves.push_back({static_cast<std::uint32_t>(waves_left + ports.size()), narrow(wave.lanes), narrow(wave.sources),
                     narrow(wave.sinks), narrow(wave.local_at), wave.reads_input, wave.completes, waves_left == 1});
    for (const Port& port : program.ports_of(wave)) {
      const bool incoming = port.is_source != 0;
      ports.push_back({port.is_local() ? nullptr : rings(protocol, port.peer, incoming),
                       narrow(parts[{int{port.peer}, incoming}]++), narrow(port.block), port.peer});
    }
  }
  return joined({std::as_bytes(std::span(waves)), std::as_bytes(std::span(ports))});
}

}  // namespace

ProgramTable::ProgramTable(Backend& backend, int rank, Rings rings)
    : backend_(backend), rank_(rank), rings_(std::move(rings)) {
  memory_.push_back(backend.allocate(chunk_bytes));
}

const ProgramTable::Entry& ProgramTable::entry(const Schedule& schedule, Protocol protocol, const DirectForm* direct) {
  const std::tuple key(&schedule.algorithm(), schedule.collective(), schedule.root(), protocol, direct != nullptr);
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
  return entries_.emplace(key, load(schedule, protocol, direct)).first->second;
}

ProgramTable::Entry ProgramTable::load(const Schedule& schedule, Protocol protocol, const DirectForm* direct) {
  Entry entry{.variants = static_cast<std::uint32_t>(schedule.variants()), .peers = {}};
  if (protocol == Protocol::ll) entry.hop = hop_shape_of(schedule, rank_).value_or(entry.hop);
  std::vector<std::vector<std::byte>> variants;
  for (int channel = 0; channel < schedule.variants(); ++channel) {
    const Unrolled program = schedule.unroll(rank_, channel);
    if (!fits_a_kernel(program)) throw std::logic_error("a program is too large for a kernel");
    std::vector<std::byte>& encoded = variants.emplace_back(
        protocol == Protocol::simple ? encode(program, schedule.ranks()) : encode_lines(program, protocol, rings_));
    if (direct != nullptr) {
      entry.first_direct_vector = static_cast<std::uint32_t>(encoded.size() / vector_bytes);
      encoded = joined({encoded, encode(direct->programs[rank_], schedule.ranks())});
    }
    for (const Wave& wave : program.waves) entry.most_lanes = std::max(entry.most_lanes, wave.lanes);
    for (const std::uint32_t peer : peers_of(program)) entry.peers.push_back(static_cast<int>(peer));
    entry.vectors = std::max(entry.vectors, static_cast<std::uint32_t>(encoded.size() / vector_bytes));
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
