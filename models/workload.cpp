#include "models/workload.hpp"

#include <algorithm>
#include <array>

#include "models/error.hpp"

namespace tutti {

Bytes size_of(DataType type) {
  constexpr std::array<Bytes, data_type_count> sizes = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  return sizes.at(static_cast<std::size_t>(type));
}

bool is_floating(DataType type) {
  return type >= DataType::f16;
}

bool reduces(Collective collective) {
  return collective == Collective::all_reduce || collective == Collective::reduce_scatter ||
         collective == Collective::reduce;
}

bool switches_reduce(DataType type, ReduceOp op) {
  if (size_of(type) == 1) return false;
  if (op == ReduceOp::max || op == ReduceOp::min) return type != DataType::f32 && type != DataType::f64;
  return op == ReduceOp::sum;
}

bool has_root(Collective collective) {
  return root_alone_reads(collective) || root_alone_writes(collective);
}

bool root_alone_reads(Collective collective) {
  return collective == Collective::broadcast || collective == Collective::scatter;
}

bool root_alone_writes(Collective collective) {
  return collective == Collective::reduce || collective == Collective::gather;
}

bool input_is_per_rank(Collective collective) {
  using enum Collective;
  return collective == reduce_scatter || collective == all_to_all || collective == scatter;
}

bool output_is_per_rank(Collective collective) {
  using enum Collective;
  return collective == all_gather || collective == all_to_all || collective == gather;
}

bool has_block_per_rank(Collective collective) {
  return input_is_per_rank(collective) || output_is_per_rank(collective);
}

int Call::source_of(int rank, int block, int ranks) const {
  if (collective == Collective::sendrecv) return (rank + ranks - 1) % ranks;
  return root_alone_reads(collective) ? root : block;
}

Bytes Call::input_bytes(int ranks) const {
  return count_bytes() * (input_is_per_rank(collective) ? ranks : 1);
}

Bytes Call::output_bytes(int ranks) const {
  return count_bytes() * (output_is_per_rank(collective) ? ranks : 1);
}

Bytes Call::size(int ranks) const {
  return std::max(input_bytes(ranks), output_bytes(ranks));
}

Call Call::at_size(Bytes wanted, int ranks) const {
  Call sized = *this;
  sized.count = 1;
  sized.count = wanted == 0 ? 0 : std::max<Bytes>(1, wanted / sized.size(ranks));
  return sized;
}

Throughput throughput(const Call& call, int ranks, Seconds time) {
  const Collective collective = call.collective;
  const Bandwidth algorithm{call.count == 0 ? 0 : static_cast<double>(call.size(ranks)) / time.count()};
  const double remote_share = (ranks - 1.0) / ranks;
  if (collective == Collective::all_reduce) return {algorithm, algorithm * (2 * remote_share)};
  return {algorithm, has_block_per_rank(collective) ? algorithm * remote_share : algorithm};
}

std::vector<Bytes> size_sweep(Bytes first, Bytes last, int factor) {
  if (first > last) {
    throw InputError("the first size, {}, is larger than the last, {}", format_size(first), format_size(last));
  }
  if (factor < 2 || factor > 1 << 20) throw InputError("the size factor {} is not from 2 to {}", factor, 1 << 20);
  std::vector<Bytes> sizes;
  for (Bytes size = first; size <= last; size = std::max<Bytes>(1, size * factor)) sizes.push_back(size);
  return sizes;
}

}  // namespace tutti
