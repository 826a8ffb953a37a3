#include "runtime/tests/test_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "kernels/element.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

constexpr std::size_t reduced_period = 1021;
constexpr std::size_t noise_period = 8191;

ncclResult_t send_and_receive(const TestCall& call, const std::byte* input, std::byte* output, ncclComm_t comm,
                              cudaStream_t stream) {
  int rank = 0;
  int ranks = 0;
  ncclCommUserRank(comm, &rank);
  ncclCommCount(comm, &ranks);
  const auto type = static_cast<ncclDataType_t>(call.type);
  const bool gathers = output_is_per_rank(call.collective);
  ncclGroupStart();  // Its end returns the error of any call in it.
  for (int peer = 0; peer < ranks; ++peer) {
    if (call.has_output(peer) && call.sender_of(peer, rank, ranks) == rank) {
      const Bytes offset = input_is_per_rank(call.collective) ? peer * call.count_bytes() : 0;
      ncclSend(input + offset, call.count, type, peer, comm, stream);
    }
    if (call.has_output(rank) && call.sender_of(rank, peer, ranks) == peer) {
      ncclRecv(output + (gathers ? peer * call.count_bytes() : 0), call.count, type, peer, comm, stream);
    }
  }
  return ncclGroupEnd();
}

void repeat(std::span<const std::byte> period, const TestCall& call, int round, Bytes first,
            std::span<std::byte> into) {
  Bytes at = ((call.salt + 37 * round) * size_of(call.type) + first) % period.size();
  for (; !into.empty(); at = 0) {
    const Bytes length = std::min(into.size(), period.size() - at);
    std::memcpy(into.data(), &period[at], length);
    into = into.subspan(length);
  }
}

template <class T>
void add_to(std::span<std::byte> sums, std::span<const std::byte> terms) {
  for (Bytes at = 0; at < sums.size(); at += sizeof(T)) {
    T sum = 0;
    T term = 0;
    std::memcpy(&sum, &sums[at], sizeof sum);
    std::memcpy(&term, &terms[at], sizeof term);
    sum += term;
    std::memcpy(&sums[at], &sum, sizeof sum);
  }
}

}  // namespace

int TestCall::sender_of(int rank, int block, int ranks) const {
  return collective == Collective::sendrecv ? (rank + ranks - distance) % ranks : source_of(rank, block, ranks);
}

Bytes TestCall::input_in_place(int rank) const {
  return output_is_per_rank(collective) && !input_is_per_rank(collective) ? rank * count_bytes() : 0;
}

Bytes TestCall::output_in_place(int rank) const {
  return input_is_per_rank(collective) && !output_is_per_rank(collective) ? rank * count_bytes() : 0;
}

std::string TestCall::description() const {
  std::string text = fmt::format("{} of {} x {}", name_of(collective), count, name_of(type));
  if (reduces(collective)) text += fmt::format(", {}{}", premultiplied ? "premultiplied " : "", name_of(op));
  if (has_root(collective)) text += fmt::format(", root {}", root);
  if (collective == Collective::sendrecv) text += fmt::format(", distance {}", distance);
  if (by_messages) text += ", by sends and receives";
  if (source != nullptr) text += fmt::format(", reading the output of ({})", source->description());
  return text;
}

ncclResult_t TestCall::make(const std::byte* input, std::byte* output, ncclComm_t comm, cudaStream_t stream,
                            ncclRedOp_t premultiplied_sum) const {
  if (by_messages) return send_and_receive(*this, input, output, comm, stream);
  const auto with = [&](auto function, auto... between) {
    return function(input, output, count, static_cast<ncclDataType_t>(type), between..., comm, stream);
  };
  const ncclRedOp_t operation = premultiplied ? premultiplied_sum : static_cast<ncclRedOp_t>(op);
  // clang-format off
  switch (collective) {
    case Collective::all_reduce: return with(ncclAllReduce, operation);
    case Collective::reduce_scatter: return with(ncclReduceScatter, operation);
    case Collective::reduce: return with(ncclReduce, operation, root);
    case Collective::all_gather: return with(ncclAllGather);
    case Collective::all_to_all: return with(ncclAlltoAll);
    case Collective::broadcast: return with(ncclBroadcast, root);
    case Collective::gather: return with(ncclGather, root);
    case Collective::scatter: return with(ncclScatter, root);
    default: return with(tuttiSendRecv);
  }
  // clang-format on
}

// Operands are whole numbers, so small that every partial result is exact in bf16 and an average's sum fits int8.
template <class T>
Oracle::Reduction Oracle::tabulate(ReduceOp op, bool premultiplied) const {
  const auto append = [](Period& period, std::int64_t number) {
    const T element = kernels::narrow<T>(static_cast<kernels::Wide<T>>(number));
    const auto bytes = std::as_bytes(std::span(&element, 1));
    period.insert(period.end(), bytes.begin(), bytes.end());
  };
  const bool compares = op == ReduceOp::max || op == ReduceOp::min;
  const int multiple = op == ReduceOp::avg && !std::is_integral_v<T> ? ranks_ : 1;
  std::minstd_rand random(reductions_.size() + 1);
  Reduction reduction{std::vector<Period>(ranks_), {}};
  std::vector<std::int64_t> terms(ranks_);
  for (std::size_t index = 0; index < reduced_period; ++index) {
    for (int rank = 0; rank < ranks_; ++rank) {
      const int most = op == ReduceOp::prod ? (rank < 7 ? 2 : 1) : compares ? 100 : 80 / ranks_;
      const auto operand = static_cast<std::int64_t>(1 + random() % most) * multiple;
      append(reduction.inputs[rank], operand);
      terms[rank] = operand * (premultiplied ? premultiplier_of(rank) : 1);
    }
    std::int64_t result = std::reduce(terms.begin(), terms.end()) / (op == ReduceOp::avg ? ranks_ : 1);
    if (op == ReduceOp::prod) result = std::reduce(terms.begin(), terms.end(), std::int64_t{1}, std::multiplies());
    if (compares) result = op == ReduceOp::max ? std::ranges::max(terms) : std::ranges::min(terms);
    append(reduction.result, result);
  }
  return reduction;
}

Oracle::Oracle(int ranks) : ranks_(ranks), noise_(ranks, Period(noise_period)) {
  std::minstd_rand random;
  for (Period& period : noise_) std::ranges::generate(period, [&] { return static_cast<std::byte>(random()); });
  for (const DataType type : every<DataType>()) {
    kernels::with_element(type, [&]<class T>(T) {
      for (const ReduceOp op : every<ReduceOp>()) reductions_.push_back(tabulate<T>(op, false));
      reductions_.push_back(tabulate<T>(ReduceOp::sum, true));
    });
  }
}

const Oracle::Reduction& Oracle::reduction_of(const TestCall& call) const {
  const std::size_t op = call.premultiplied ? reduce_op_count : static_cast<std::size_t>(call.op);
  return reductions_[static_cast<std::size_t>(call.type) * (reduce_op_count + 1) + op];
}

void Oracle::input(const TestCall& call, int rank, std::span<std::byte> into, int round, Bytes first) const {
  if (call.source != nullptr) return output(*call.source, rank, into, round, first);
  repeat(reduces(call.collective) ? reduction_of(call).inputs[rank] : noise_[rank], call, round, first, into);
}

void Oracle::output(const TestCall& call, int rank, std::span<std::byte> into, int round, Bytes first) const {
  const Bytes block_bytes = call.count_bytes();
  const Bytes own_block = input_is_per_rank(call.collective) ? rank * block_bytes : 0;
  if (!reduces(call.collective)) {
    while (!into.empty()) {
      const Bytes length = std::min(into.size(), block_bytes - first % block_bytes);
      const int sender = call.sender_of(rank, static_cast<int>(first / block_bytes), ranks_);
      input(call, sender, into.first(length), round, own_block + first % block_bytes);
      into = into.subspan(length);
      first += length;
    }
  } else if (call.source == nullptr) {
    repeat(reduction_of(call).result, call, round, own_block + first, into);
  } else {
    // A later call of a narrower type may ask for part of an element.
    const Bytes width = size_of(call.type);
    const Bytes lead = first % width;
    std::vector<std::byte> sums((lead + into.size() + width - 1) / width * width);
    std::vector<std::byte> terms(sums.size());
    for (int peer = 0; peer < ranks_; ++peer) {
      input(call, peer, terms, round, own_block + first - lead);
      (width == 1 ? add_to<std::uint8_t> : add_to<std::uint32_t>)(sums, terms);
    }
    std::ranges::copy(std::span(sums).subspan(lead, into.size()), into.begin());
  }
}

}  // namespace tutti
