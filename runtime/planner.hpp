#pragma once

#include <map>
#include <tuple>

#include "algorithms/selection.hpp"
#include "models/hash.hpp"
#include "models/workload.hpp"
#include "runtime/program_table.hpp"
#include "runtime/roster.hpp"
#include "runtime/tuning.hpp"

namespace tutti {

inline std::uint64_t hash_of_call(const Call& call) {
  return hash_of(call.collective, call.count, call.type, call.op, call.root);
}

/// Chooses how each call runs, and remembers it. All ranks reach the same choice without talking.
class Planner {
 public:
  struct Plan : Selector::Cut {
    Choice choice;
    const Schedule* schedule = nullptr;
    std::uint32_t signature = 0;
    const tuning::Range* range = nullptr;  ///< The table's, for this call.
    std::string_view objection = {};       ///< Why that was not followed.

    const ProgramTable::Entry* program = nullptr;  ///< For the caller to fill in.
  };

  /// `roster` and `tuning` must outlast the planner.
  Planner(Fabric fabric, const Roster& roster, const Tuning& tuning);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() = default;

  [[nodiscard]] const Fabric& fabric() const { return fabric_; }

  void force(const Constraints& constraints);
  void allow_direct_calls();
  /// Valid until the next call. Null where the call only moves data, and no algorithm for it fits a kernel. Throws
  /// InputError where the settings leave no choice.
  Plan* plan(const Call& call);
  /// As the end of a line in the log.
  [[nodiscard]] std::string reason_for(const Plan& plan) const;
  Seconds estimate(const Call& call);

 private:
  struct Options {
    Options(const Fabric& fabric, const Call& call, const Constraints& constraints, bool direct)
        : selector(fabric, call, constraints, direct) {}

    Selector selector;
    std::map<Bytes, std::optional<Choice>> choices;  // By typical size.
  };

  Options& options_for(const Call& call);
  [[nodiscard]] int breaches_of(const Call& call, const Choice& choice) const;
  bool can_run(const Call& call, Selector& selector, const Choice& choice) const;
  std::optional<Choice> choose(const Call& call, Selector& selector, Bytes count_bytes) const;
  [[nodiscard]] Choice choice_in(const tuning::Range& range) const;
  std::string_view objection_to(const Call& call, Selector& selector, const Choice& choice) const;
  void forget();

  Fabric fabric_;
  const Roster& roster_;
  const Tuning& tuning_;
  int min_channels_ = 1;
  bool allows_direct_ = false;
  bool is_forced_ = false;
  Constraints constraints_;
  std::map<std::tuple<Collective, int, bool>, Options> options_;  // By root too, and whether a switch reduces.
  std::vector<std::pair<Call, Plan>> recent_;                     // By the call's hash.
};

}  // namespace tutti
