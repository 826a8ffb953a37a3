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
  Bytes chunk = 0;  ///< The most of one block that a channel moves in a step; 0 leaves it to the library.

  bool operator==(const Choice&) const = default;
};

/// The parts of a choice that the user has forced.
struct Constraints {
  const Algorithm* algorithm = nullptr;
  std::optional<Protocol> protocol = {};
  std::optional<int> channels = {};
  Bytes chunk = 0;

  // Each throws InputError if that part cannot apply. Nothing is ever substituted.
  void check_algorithm(Collective collective, const Layout& layout) const;
  void check_channels(int max_channels) const;
};

struct Candidate {
  Choice choice;
  Slicing slicing{};
  Style style = {};
  Seconds estimate{};
};

/// A library's ways to run one call on one fabric. It keeps what it derives, so further sizes are cheap.
class Chooser {
 public:
  Chooser(const Chooser&) = delete;
  Chooser& operator=(const Chooser&) = delete;
  virtual ~Chooser() = default;

  /// Best first, as the library sees it. `count_bytes` is the size of the call's `count` elements.
  virtual std::vector<Candidate> candidates(Bytes count_bytes, Seconds good_enough) = 0;
  /// How the library runs a choice. It has no estimate.
  virtual Candidate plan(const Choice& choice, Bytes count_bytes) = 0;
  /// Derives on several threads what candidates() would need.
  virtual void prepare_all(const Progress& /*progress*/) {}

  /// Valid for as long as the chooser is.
  Job job(const Candidate& candidate, Detail detail);
  const Schedule& schedule(const Algorithm* algorithm);
  /// Why each algorithm that was left out was.
  [[nodiscard]] const std::map<const Algorithm*, std::string>& omissions() const { return omissions_; }

 protected:
  /// `fabric` must outlive the chooser.
  Chooser(const Fabric& fabric, const Call& call, Library library, Layout layout);

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const LibraryCosts& costs() const { return costs_; }
  const TaskGraph& graph(const Choice& choice, Detail detail);
  void prepare(const std::vector<Choice>& choices, const Progress& progress);
  void omit(const Algorithm* algorithm, std::string why) { omissions_[algorithm] = std::move(why); }
  /// Equal slices of at most `longest_slice`.
  Slicing slice_evenly(const Choice& choice, Bytes count_bytes, Bytes longest_slice);

 private:
  using GraphKey = std::tuple<const Algorithm*, int, Detail>;
  GraphKey key_of(const Choice& choice, Detail detail);
  [[nodiscard]] TaskGraph build(const GraphKey& key) const;

  const Fabric& fabric_;
  Call call_;
  const LibraryCosts& costs_;
  Layout layout_;
  std::map<const Algorithm*, Schedule> schedules_;
  std::map<const Algorithm*, std::string> omissions_;
  std::map<GraphKey, TaskGraph> graphs_;
};

/// From this many ranks on, a task graph takes long enough to be worth saving.
inline constexpr int large_job = 256;

constexpr Bytes divide_up(Bytes value, Bytes divisor) {
  return (value + divisor - 1) / divisor;
}

}  // namespace tutti
