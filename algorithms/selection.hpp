#pragma once

#include <map>
#include <optional>
#include <vector>

#include "algorithms/estimate.hpp"
#include "algorithms/progress.hpp"
#include "algorithms/schedule.hpp"

namespace tutti {

struct Choice {
  const Algorithm* algorithm = nullptr;
  Protocol protocol = Protocol::simple;
  int channels = 1;

  bool operator==(const Choice&) const = default;
};

/// The parts of a choice that the user has forced.
struct Constraints {
  const Algorithm* algorithm = nullptr;
  std::optional<Protocol> protocol = {};
  std::optional<int> channels = {};

  // Each throws InputError if that part cannot apply. Nothing is ever substituted.
  void check_algorithm(Collective collective, const Layout& layout) const;
  void check_channels(int max_channels) const;
};

struct Candidate {
  Choice choice;
  Slicing slicing{};
  Seconds estimate{};
};

/// Ranks the ways to run one collective on one fabric. It keeps what it derives, so further sizes are cheap.
class Selector {
 public:
  /// `fabric` must outlive the selector.
  Selector(const Fabric& fabric, Collective collective, int root, const Constraints& constraints);

  /// Best first. `count_bytes` is the size of the call's `count` elements. An algorithm that is too large to time is
  /// left out. Once an estimate is below `good_enough`, later algorithms are not tried.
  std::vector<Candidate> candidates(Bytes count_bytes, Seconds good_enough = {});
  Slicing slice(const Choice& choice, Bytes count_bytes);
  /// Valid for as long as the selector is.
  Job job(const Candidate& candidate, Detail detail);
  [[nodiscard]] const Schedule& schedule(const Algorithm* algorithm) const { return schedules_.at(algorithm); }
  /// Why each algorithm that was left out was.
  [[nodiscard]] const std::map<const Algorithm*, std::string>& omissions() const { return omissions_; }

  /// Derives on several threads what candidates() would need for every algorithm.
  void prepare_all(const Progress& progress);

 private:
  using GraphKey = std::tuple<const Algorithm*, int, Detail>;
  [[nodiscard]] GraphKey key_of(const Choice& choice, Detail detail) const;
  const TaskGraph& graph(const Choice& choice, Detail detail);

  const Fabric& fabric_;
  Collective collective_;
  std::vector<Choice> choices_;
  std::map<const Algorithm*, Schedule> schedules_;
  std::map<const Algorithm*, std::string> omissions_;
  std::map<GraphKey, TaskGraph> graphs_;
};

}  // namespace tutti
