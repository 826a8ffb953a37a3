#pragma once

#include <optional>

#include "runtime/tuner/abi.hpp"
#include "runtime/tuner/rules.hpp"

namespace tutti::tuner {

/// NCCL's predicted times for one call. The least wins, and a negative one marks what the call cannot use.
struct Costs {
  float* times = nullptr;
  int algorithms = 0;
  int protocols = 0;

  /// Null where NCCL lacks the pair.
  [[nodiscard]] float* of(const Choice& choice) const;
  [[nodiscard]] bool is_empty() const;
};

/// The tuner of one communicator, which NCCL calls from one thread at a time.
class Tuner {
 public:
  /// Warns of a table that it cannot use, and goes on without.
  Tuner(const Job& job, Logger logger, int abi_version);

  void choose(int collective, Bytes size, const Costs& costs, int& channels);
  void size_chunk(int collective, int algorithm, int protocol, std::size_t& chunk);

 private:
  void load_rules();
  void warn(const std::string& problem) const;
  Choice apply_rule(std::size_t collective, Bytes size, const Costs& costs, int& channels) const;
  /// Whether NCCL would use a count of channels as it is, even one past those that it has.
  [[nodiscard]] bool trusts_channels(const Choice& choice) const;
  void remember(std::size_t collective, const Choice& choice);

  template <class... Args>
  void log(int level, const char* format, Args... args) const {
    if (logger_ != nullptr) logger_(level, tuning_subsystem, "tutti", 0, format, args...);
  }

  Job job_;
  Logger logger_;
  bool trusts_all_gather_channels_;
  Rules rules_;

  // NCCL chooses for all calls of a group, and then asks for their chunks, telling only one channel's share of a size.
  // So this holds each collective's choice in the latest group: none where its calls differ.
  std::array<std::optional<Choice>, tuning::nccl_collectives.size()> group_;
  bool group_is_complete_ = false;
};

}  // namespace tutti::tuner
