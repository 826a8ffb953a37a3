#pragma once

#include <cstdint>
#include <vector>

#include "models/workload.hpp"
#include "validation/bench_device.hpp"

namespace tutti {

/// Pseudo-random inputs for a call, and the one right output. Floats are chosen so that every order of reduction
/// is exact, so results are compared bit for bit. The data repeats with a prime period, which keeps it cheap to make.
class TestPattern {
 public:
  TestPattern(const Call& call, int ranks, std::uint64_t seed);

  void write_input(int rank, BenchDevice& device, std::byte* input) const;
  [[nodiscard]] std::uint64_t count_wrong(int rank, BenchDevice& device, const std::byte* output) const;

 private:
  using Period = std::vector<std::byte>;

  Call call_;
  int ranks_;
  std::vector<Period> inputs_;
  Period reduced_;
};

}  // namespace tutti
