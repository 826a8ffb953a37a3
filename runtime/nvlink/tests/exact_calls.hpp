#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "kernels/element.hpp"
#include "models/names.hpp"
#include "runtime/communicator.hpp"

namespace tutti {

/// Small, so that every type holds a sum exactly. It is negative at times, which unsigned types take as large.
template <class T>
kernels::Wide<T> operand(int rank, std::size_t index) {
  return static_cast<kernels::Wide<T>>(static_cast<int>((index * 7 + index / 13 + std::size_t{5} * rank) % 11) - 3);
}

template <class T>
T expected_at(const Call& call, int rank, int ranks, std::size_t index) {
  if (call.collective == Collective::all_gather) {
    return kernels::narrow<T>(operand<T>(static_cast<int>(index / call.count), index % call.count));
  }
  if (call.collective == Collective::reduce_scatter) index += rank * call.count;
  auto total = operand<T>(0, index);
  for (int other = 1; other < ranks; ++other) {
    const auto next = operand<T>(other, index);
    total = call.op == ReduceOp::sum   ? static_cast<decltype(total)>(total + next)
            : call.op == ReduceOp::max ? std::max(total, next)
                                       : std::min(total, next);
  }
  return kernels::narrow<T>(total);
}

/// Runs the call on buffers that start `askew` elements past alignment, and returns the name of its algorithm.
inline std::string_view expect_exact(Communicator& communicator, const Call& call, std::size_t askew = 0) {
  const int rank = communicator.rank();
  const int ranks = communicator.ranks();
  kernels::with_element(call.type, [&]<class T>(T) {
    const std::size_t inputs = call.input_bytes(ranks) / sizeof(T);
    const std::size_t outputs = call.output_bytes(ranks) / sizeof(T);
    std::vector<T> input(askew + inputs);
    std::vector<T> output(askew + outputs + 16, kernels::narrow<T>(96));
    std::vector<T> expected = output;
    for (std::size_t i = 0; i < inputs; ++i) input[askew + i] = kernels::narrow<T>(operand<T>(rank, i));
    for (std::size_t i = 0; i < outputs; ++i) expected[askew + i] = expected_at<T>(call, rank, ranks, i);
    communicator.run({.call = call, .input = &input[askew], .output = &output[askew]});
    EXPECT_EQ(std::memcmp(output.data(), expected.data(), output.size() * sizeof(T)), 0)
        << name_of(call.collective) << " of " << call.count << " " << name_of(call.type) << " " << name_of(call.op);
  });
  return communicator.last_choice().value().algorithm->name;
}

}  // namespace tutti
