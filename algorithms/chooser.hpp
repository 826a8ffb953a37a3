#pragma once

#include <map>
#include <optional>
#include <vector>

#include "algorithms/direct.hpp"
#include "algorithms/estimate.hpp"
#include "algorithms/progress.hpp"
#include "algorithms/schedule.hpp"
#include "models/tuning/table.hpp"

namespace tutti {

struct Choice {
  const Algorithm* algorithm = nullptr;
  Protocol protocol = Protocol::simple;
  int channels = 1;
  Bytes chunk = 0;  ///< The most of one block that a channel moves in a step; 0 leaves it to the library.

  /// Throws InputError for an algorithm that the library lacks.
  static Choice of(const tuning::Recipe& recipe, Library library);
  [[nodiscard]] tuning::Recipe recipe() const { return {std::string(algorithm->name), protocol, channels, chunk}; }
  auto operator<=>(const Choice&) const = default;  // NOLINT(modernize-use-nullptr): a false finding.
};

inline constexpr Bytes shortest_chunk = 512;
inline constexpr Bytes longest_chunk = 64 << 20;

/// The parts of a choice that the user has forced.
struct Constraints {
  const Algorithm* algorithm = nullptr;
  std::optional<Protocol> protocol = {};
  std::optional<int> channels = {};
  Bytes chunk = 0;

  /// Forces all that the choice does not leave open.
  static Constraints of(const Choice& choice);
  [[nodiscard]] bool force_anything() const { return algorithm != nullptr || protocol || channels || chunk > 0; }

  // Each throws InputError if that part cannot apply. Nothing is ever substituted.
  void check_algorithm(Collective collective, const Layout& layout) const;
  void check_sizes(int max_channels) const;
};

struct Candidate {
  Choice choice;
  Slicing slicing{};  ///< As it is timed, with the thread blocks that really run.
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
  /// All that a tuning table could make the library run, without chunks.
  virtual std::vector<Choice> tunable_choices() = 0;
  /// How the library runs a choice, in which 0 channels are as many as it likes. It has no estimate.
  virtual Candidate plan(const Choice& choice, Bytes count_bytes) = 0;
  /// Derives on several threads what candidates() would need.
  virtual void prepare_all(const Progress& /*progress*/) {}

  /// Valid for as long as the chooser is.
  Job job(const Candidate& candidate, Detail detail);
  const Schedule& schedule(const Algorithm* algorithm);
  /// Null where it has none, or too many ranks.
  const DirectForm* direct_form(const Algorithm* algorithm);
  /// Why each algorithm that was left out was.
  [[nodiscard]] const std::map<const Algorithm*, std::string>& omissions() const { return omissions_; }

 protected:
  /// `fabric` must outlive the chooser.
  Chooser(const Fabric& fabric, const Call& call, const LibraryCosts& costs, Layout layout);

  [[nodiscard]] const Fabric& fabric() const { return fabric_; }
  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const LibraryCosts& costs() const { return costs_; }
  const TaskGraph& graph(const Choice& choice, Detail detail, bool direct = false);
  void prepare(const std::vector<Choice>& choices, const Progress& progress);
  void omit(const Algorithm* algorithm, std::string why) { omissions_[algorithm] = std::move(why); }
  /// Equal slices of at most `longest_slice`.
  Slicing slice_evenly(const Choice& choice, Bytes count_bytes, Bytes longest_slice);

 private:
  using GraphKey = std::tuple<const Algorithm*, int, Detail, bool>;  // With its channels, and whether it is direct.
  GraphKey key_of(const Choice& choice, Detail detail, bool direct);
  [[nodiscard]] TaskGraph build(const GraphKey& key) const;

  const Fabric& fabric_;
  Call call_;
  LibraryCosts costs_;
  Layout layout_;
  std::map<const Algorithm*, Schedule> schedules_;
  std::map<const Algorithm*, std::optional<DirectForm>> direct_forms_;
  std::map<const Algorithm*, std::string> omissions_;
  std::map<GraphKey, TaskGraph> graphs_;
};

/// From this many ranks on, a task graph takes long enough to be worth saving.
inline constexpr int large_job = 256;

constexpr Bytes divide_up(Bytes value, Bytes divisor) {
  return (value + divisor - 1) / divisor;
}

}  // namespace tutti
