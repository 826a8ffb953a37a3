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
    std::uint32_t signature = 0;

    // Only with the low-latency protocols.
    std::uint32_t part_units = 0;
    std::uint32_t piece_units = 0;
    bool hops = false;  ///< Whether it can run as a kernels::HopCall.

    // Only where the call is to use the ranks' buffers directly if it can.
    const DirectForm* direct = nullptr;
    Slicing direct_slicing{};

    const ProgramTable::Entry* program = nullptr;  ///< For the caller to fill in.
  };

  /// `roster` must outlast the planner.
  Planner(Fabric fabric, const Roster& roster, Transport slowest, std::uint32_t phase_units, Backend::Limits limits);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() = default;

  [[nodiscard]] const Fabric& fabric() const { return fabric_; }

  void force(const Constraints& constraints);
  void allow_direct_calls();
  /// Valid until the next call. Null where the call only moves data, and no algorithm for it fits a kernel. Throws
  /// InputError where the settings leave no choice.
  Plan* plan(const Call& call);
  Seconds estimate(const Call& call);

 private:
  struct Way {
    Choice choice;
    bool is_direct = false;
  };
  struct Options {
    Options(const Fabric& fabric, const Call& call, const Constraints& constraints)
        : selector(fabric, call, constraints) {}

    Selector selector;
    std::map<const Algorithm*, Verdict> verdicts;
    std::map<const Algorithm*, std::optional<DirectForm>> direct_forms;
    std::map<Bytes, std::optional<Way>> ways;  // By typical size.
  };

  [[nodiscard]] std::string_view objection_to(Protocol protocol, const Algorithm* algorithm) const;
  Options& options_for(const Call& call);
  const DirectForm* direct_form_of(Options& options, const Algorithm* algorithm) const;
  [[nodiscard]] bool can_run(const Call& call, Options& options, const Choice& choice) const;
  Plan plan_for(Options& options, const Way& way, Bytes count_bytes) const;
  [[nodiscard]] Seconds time_of(Selector& selector, const Plan& plan, Seconds staged) const;
  std::optional<Way> choose(const Call& call, Options& options, Bytes count_bytes) const;
  void forget();

  Fabric fabric_;
  const Roster& roster_;
  Transport slowest_;
  std::uint32_t phase_units_;
  Backend::Limits limits_;
  int min_channels_ = 1;
  bool allows_direct_ = false;
  Constraints constraints_;
  std::map<std::tuple<Collective, int, bool>, Options> options_;  // By root too, and whether a switch reduces.
  std::vector<std::pair<Call, Plan>> recent_;                     // By the call's hash.
};

}  // namespace tutti
