#pragma once

#include <string>
#include <vector>

#include "runtime/tuner/choice.hpp"

namespace tutti::tuner {

/// What all ranks of a communicator know alike when NCCL starts its tuner.
struct Job {
  int ranks = 0;
  int nodes = 0;  ///< As NCCL counts them: hosts that NVLink joins are one.
  int largest_domain = 0;
};

struct Rule {
  Bytes from = 0;
  Bytes to = 0;
  Choice choice;
  std::string text;  ///< For the log.
};

/// The part of a table that holds for one communicator, ready to be looked up without allocating.
class Rules {
 public:
  Rules() = default;
  /// Throws InputError where the table is for another library or fabric.
  Rules(const tuning::Table& table, const Job& job);

  /// As Table::range_of(), for one of NCCL's numbers of a collective.
  [[nodiscard]] const Rule* find(std::size_t collective, Bytes size) const;
  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  using Section = std::vector<Rule>;

  std::array<std::vector<Section>, tuning::nccl_collectives.size()> sections_;
  std::size_t count_ = 0;
};

}  // namespace tutti::tuner
