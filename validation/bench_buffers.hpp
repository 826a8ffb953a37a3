#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "validation/team.hpp"
#include "validation/test_pattern.hpp"

namespace tutti {

/// Every rank's input and output, and what the output of the call that they were loaded for must be.
class BenchBuffers {
 public:
  struct Use {
    Call call;
    bool in_place = false;
    int offset = 0;  ///< In elements.

    bool operator==(const Use&) const = default;
  };
  struct Pair {
    std::byte* input = nullptr;
    std::byte* output = nullptr;
  };
  using Allocate = std::function<std::byte*(int rank, Bytes bytes)>;

  /// For calls whose larger buffer holds up to `largest` bytes. By default the memory is the team's devices'.
  BenchBuffers(const Team& team, Bytes largest, int largest_offset, const Allocate& allocate = {});

  /// Writes fresh inputs, and spoils the outputs.
  void load(const Use& use);
  [[nodiscard]] bool holds(const Use& use) const { return pattern_ && use == use_; }
  [[nodiscard]] Pair of(int rank) const;
  /// In place, this spoils the input too.
  void spoil_output(int rank) const;
  /// Wrong elements, and bytes changed just outside the output, over all ranks.
  [[nodiscard]] std::uint64_t count_wrong() const;

 private:
  [[nodiscard]] Pair apart(int rank) const;

  const Team& team_;
  Bytes capacity_;
  std::vector<Pair> memory_;
  Use use_;
  std::optional<TestPattern> pattern_;
  std::uint64_t seed_ = 0;
};

}  // namespace tutti
