#pragma once

#include <span>

#include "validation/suites/suite.hpp"

namespace tutti {

/// What the suites of one run share: the libraries, the team, and the plan with each suite's defaults filled in.
class Session {
 public:
  Session(const SuitePlan& plan, const SuiteListener& listener);

  [[nodiscard]] const SuitePlan& plan() const { return plan_; }
  [[nodiscard]] const CollectiveLibrary& own_library() const { return own_; }
  [[nodiscard]] const CollectiveLibrary& peer_library() const { return peer_; }
  [[nodiscard]] bool on_gpu() const { return team_->backend() != BenchBackend::host; }
  /// The previous team ends unless it has as many ranks, so that its streams leave the GPU's queues to this one's.
  const Team& team(int ranks);

  [[nodiscard]] std::vector<int> rank_counts(std::vector<int> usual = {8, 4, 2}) const;
  [[nodiscard]] std::vector<Collective> collectives(std::vector<Collective> usual = grid_collectives()) const;
  /// The host's peers have no bf16.
  [[nodiscard]] std::vector<DataType> types(bool usually_bf16_too) const;
  [[nodiscard]] std::vector<Bytes> sizes(std::vector<Bytes> usual) const;
  /// Whether graphs are replayed, for each way of launching.
  [[nodiscard]] std::vector<bool> modes(bool usually_plain_too) const;
  /// Every combination, yet to be measured.
  [[nodiscard]] std::vector<Cell> cells(int ranks, std::span<const Collective> collectives,
                                        std::span<const DataType> types, std::span<const Bytes> sizes,
                                        const std::vector<bool>& modes) const;

  void begin(std::string_view suite) { suite_ = suite; }
  void report(const Cell& cell) const { listener_.on_cell(suite_, cell); }
  void report(const Figure& figure) const { listener_.on_figure(suite_, figure); }
  void end() const { team_->succeed_together(listener_.on_end); }

 private:
  static std::vector<Collective> grid_collectives();

  const SuitePlan& plan_;
  const SuiteListener& listener_;
  std::unique_ptr<Team> team_;
  CollectiveLibrary own_;
  CollectiveLibrary peer_;
  std::string_view suite_;
};

void run_grid_suite(Session& session);
void run_staged_suite(Session& session);
void run_windows_suite(Session& session);
void run_blocks_suite(Session& session);
void run_odd_suite(Session& session);
void run_group_suite(Session& session);
void run_setup_suite(Session& session);
void run_calls_suite(Session& session);

}  // namespace tutti
