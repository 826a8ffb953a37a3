#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/workload.hpp"
#include "runtime/include/tutti.h"

namespace tutti {

/// A call that all ranks make, and where its data comes from.
struct TestCall : Call {
  bool premultiplied = false;        ///< A sum with each rank's premultiplier_of().
  bool by_messages = false;          ///< Made of ncclSend and ncclRecv, which cannot reduce or work in place.
  int distance = 1;                  ///< How far a sendrecv by messages shifts.
  std::uint64_t salt = 0;            ///< Selects the input.
  const TestCall* source = nullptr;  ///< Or the input is this call's output. A reduction of it sums unsigned integers.

  [[nodiscard]] int sender_of(int rank, int block, int ranks) const;
  /// Where the input and the output begin in the one buffer of a call in place.
  [[nodiscard]] Bytes input_in_place(int rank) const;
  [[nodiscard]] Bytes output_in_place(int rank) const;
  [[nodiscard]] std::string description() const;

  ncclResult_t make(const std::byte* input, std::byte* output, ncclComm_t comm, cudaStream_t stream,
                    ncclRedOp_t premultiplied_sum = ncclSum) const;
};

inline int premultiplier_of(int rank) {
  return 1 + rank % 3;
}

/// Knows every rank's input and the one right output of any TestCall, at about the cost of copying them: data repeats
/// with a prime period, and is reduced beforehand. 8-bit floats are too coarse for any reduction but max and min.
class Oracle {
 public:
  static constexpr int most_ranks = 16;

  explicit Oracle(int ranks);

  /// These fill `into` with the buffer's bytes from `first` on. Each round has other data.
  void input(const TestCall& call, int rank, std::span<std::byte> into, int round = 0, Bytes first = 0) const;
  void output(const TestCall& call, int rank, std::span<std::byte> into, int round = 0, Bytes first = 0) const;

 private:
  using Period = std::vector<std::byte>;
  struct Reduction {
    std::vector<Period> inputs;
    Period result;
  };

  template <class T>
  [[nodiscard]] Reduction tabulate(ReduceOp op, bool premultiplied) const;
  [[nodiscard]] const Reduction& reduction_of(const TestCall& call) const;

  int ranks_;
  std::vector<Period> noise_;
  std::vector<Reduction> reductions_;
};

}  // namespace tutti
