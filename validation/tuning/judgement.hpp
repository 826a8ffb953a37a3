#pragma once

#include <span>

#include "validation/tuning/evidence.hpp"

namespace tutti::tuning {

/// The table's way at one size, beside the fastest that was timed there.
struct SizeVerdict {
  Bytes size = 0;
  Way chosen;
  Way best;
  std::optional<Seconds> predicted = {};
  Seconds time{};
  Seconds best_time{};
  std::optional<Seconds> usual_time = {};
  bool is_past_tolerance = false;
  bool is_miss = false;  ///< And by more than noise explains.

  [[nodiscard]] double regret() const { return time / best_time - 1; }
};

enum class Standing : std::uint8_t {
  holds,  ///< The curves cross within a factor of two of it.
  tie,    ///< They do not, but are within noise of each other as far as they disagree with it.
  moved,
  unmeasured
};
std::string_view name_of(Standing standing);

struct CrossoverVerdict {
  Threshold threshold;
  std::optional<Bytes> measured = {};  ///< Nothing where one way leads at all sizes that were timed.
  Standing standing = Standing::unmeasured;
};

struct Judgement {
  double noise = 0;
  std::vector<SizeVerdict> sizes;
  std::vector<CrossoverVerdict> crossovers;
  std::vector<double> errors;  ///< Of each way and size that has a prediction, as shares of the measured time.
};

/// Nothing where the table's way, or any other, was not timed at that size.
std::optional<SizeVerdict> judge_size(const Evidence& evidence, Bytes size, double noise, double tolerance);
Judgement judge(const Evidence& evidence, double tolerance);

struct Summary {
  int sizes = 0;
  int misses = 0;
  double mean_regret = 0;
  double worst_regret = 0;
  int predictions = 0;
  std::optional<double> median_error = {};
  std::map<Standing, int> crossovers = {};
  /// The default's time over the table's: the geometric mean, and the least.
  std::optional<double> mean_gain = {};
  std::optional<double> least_gain = {};
};
Summary summarise(std::span<const Judgement> judgements);

}  // namespace tutti::tuning
