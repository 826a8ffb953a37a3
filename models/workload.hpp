#pragma once

#include <cstdint>
#include <vector>

#include "models/kinds.hpp"
#include "models/units.hpp"

namespace tutti {

Bytes size_of(DataType type);
bool is_floating(DataType type);
bool reduces(Collective collective);
/// Whether an NVSwitch or a network switch can do the arithmetic.
bool switches_reduce(DataType type, ReduceOp op);
bool has_root(Collective collective);
bool root_alone_reads(Collective collective);
bool root_alone_writes(Collective collective);
/// Whether that buffer holds `count` elements for each rank, not just `count`.
bool input_is_per_rank(Collective collective);
bool output_is_per_rank(Collective collective);
bool has_block_per_rank(Collective collective);

/// What every rank asks for in one call.
struct Call {
  Collective collective = Collective::all_reduce;
  DataType type = DataType::f32;
  ReduceOp op = ReduceOp::sum;
  int root = 0;
  std::uint64_t count = 0;  ///< Elements, as NCCL's C API counts them.

  [[nodiscard]] bool has_input(int rank) const { return rank == root || !root_alone_reads(collective); }
  [[nodiscard]] bool has_output(int rank) const { return rank == root || !root_alone_writes(collective); }
  /// Whose input ends up in a block of a rank's output, where nothing is reduced.
  [[nodiscard]] int source_of(int rank, int block, int ranks) const;
  [[nodiscard]] Bytes count_bytes() const { return count * size_of(type); }
  [[nodiscard]] Bytes input_bytes(int ranks) const;
  [[nodiscard]] Bytes output_bytes(int ranks) const;
  /// The larger of the two.
  [[nodiscard]] Bytes size(int ranks) const;
  /// This call at one of nccl-tests' sizes, which measure the larger buffer. Only size 0 gives no elements.
  [[nodiscard]] Call at_size(Bytes wanted, int ranks) const;

  bool operator==(const Call&) const = default;
};

/// nccl-tests' two measures of speed.
struct Throughput {
  Bandwidth algorithm;
  Bandwidth bus;
};
Throughput throughput(const Call& call, int ranks, Seconds time);

std::vector<Bytes> size_sweep(Bytes first, Bytes last, int factor);

}  // namespace tutti
