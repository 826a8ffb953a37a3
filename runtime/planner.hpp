#pragma once

#include <map>
#include <tuple>

#include "algorithms/selection.hpp"
#include "models/workload.hpp"
#include "runtime/program_table.hpp"
#include "runtime/transports.hpp"

namespace tutti {

/// Chooses how each call runs, and remembers it. All ranks reach the same choice without talking.
class Planner {
 public:
  struct Plan {
    Candidate candidate;
    const Schedule* schedule = nullptr;
  };

  /// `roster` must outlast the planner.
  Planner(Fabric fabric, const Roster& roster, Transport slowest);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() = default;

  [[nodiscard]] const Fabric& fabric() const { return fabric_; }

  void force(const Constraints& constraints);
  /// Nothing where the call only moves data, and no algorithm for it fits a kernel. Throws InputError where the
  /// settings leave no choice.
  std::optional<Plan> plan(const Call& call);
  Seconds estimate(const Call& call);

 private:
  struct Options {
    Options(const Fabric& fabric, const Call& call, const Constraints& constraints)
        : selector(fabric, call, constraints) {}

    Selector selector;
    std::map<const Algorithm*, Verdict> verdicts;
    std::map<Bytes, std::optional<Choice>> choices;  // By typical size.
  };

  [[nodiscard]] std::string_view objection_to(Protocol protocol, const Algorithm* algorithm) const;
  Options& options_for(const Call& call);
  std::optional<Choice> choose(const Call& call, Options& options, Bytes count_bytes) const;

  Fabric fabric_;
  const Roster& roster_;
  Transport slowest_;
  int min_channels_ = 1;
  Constraints constraints_;
  std::map<std::tuple<Collective, int, bool>, Options> options_;  // By root too, and whether a switch reduces.
};

}  // namespace tutti
