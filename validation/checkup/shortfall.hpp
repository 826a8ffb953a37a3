#pragma once

#include <span>

#include "validation/checkup/path.hpp"

// Which paths fall short, by their times alone.
namespace tutti::checkup {

/// A path is slow only if it stayed short in this many runs while all other ranks were idle.
inline constexpr std::size_t runs_to_confirm = 4;
inline constexpr std::size_t most_paths_alone = 200;

struct Standard {
  double tolerance = 0.4;        ///< The share of its bandwidth that a path may lack.
  bool trusts_forecasts = true;  ///< Otherwise only like paths are a yardstick.

  [[nodiscard]] bool lacks_bandwidth(const Timing& timing, const Timing& expected) const;
  [[nodiscard]] static bool is_late(const Timing& timing, const Timing& expected);
  [[nodiscard]] bool falls_short(const Timing& timing, const Timing& expected) const {
    return lacks_bandwidth(timing, expected) || is_late(timing, expected);
  }
};

enum class Verdict : std::uint8_t {
  fine,
  slow,
  noisy,        ///< Short, but so were some runs of healthy paths.
  unconfirmed,  ///< Short, and not yet timed alone often enough.
  corrupt
};

/// The paths of one kind.
struct Family {
  std::string kind;
  std::vector<std::size_t> members = {};  ///< Fastest in their rounds first.
  Timing usual = {};                      ///< Of its faster paths.
  Timing noise = {};                      ///< A bad run alone of its healthy controls.
  std::optional<Timing> predicted = {};
  bool misses_prediction = false;  ///< Even `usual` does.
  bool is_held_to_prediction = false;

  [[nodiscard]] Timing yardstick() const { return is_held_to_prediction ? *predicted : usual; }
  /// The few that stand for it, just above its upper quartile.
  [[nodiscard]] std::span<const std::size_t> controls() const;
};

std::vector<Family> families_of(std::span<const Path> paths, const Standard& standard);

std::vector<Verdict> verdicts_on(std::span<const Path> paths, const Standard& standard);

/// The paths to time alone next, since a round's pairs may have slowed each other. None once all is settled.
std::vector<std::size_t> paths_in_doubt(std::span<const Path> paths, const Standard& standard);

}  // namespace tutti::checkup
