#pragma once

#include <functional>

#include "validation/regression/curve.hpp"

namespace tutti::regression {

enum class Kind : std::uint8_t { regression, improvement, spike, dip, old_dip };
/// `link` is NVLink or the network, where the results do not say how many nodes ran.
enum class Layer : std::uint8_t { none, choice, latency, memory, nvlink, pcie, network, link };
std::string_view label_of(Kind kind);
std::string_view label_of(Layer layer);

struct Cause {
  Layer layer = Layer::none;
  std::string reason = {};
  std::string advice = {};  ///< What to check next.
};

struct Finding {
  Kind kind = Kind::regression;
  Bytes smallest = 0;
  Bytes largest = 0;
  double change = 0;     ///< In time, as a fraction. A dip's is over what its curve shows to be possible.
  double allowance = 0;  ///< What it had to pass, likewise.
  bool fails = false;
  Cause cause = {};
};

struct ComparedSeries : CurvePair {
  std::vector<Finding> findings = {};
  int common_sizes = 0;
  double change = 0;      ///< The median over those sizes.
  double resolution = 0;  ///< The least loss that a typical band of three sizes would show.
};

struct Diff {
  std::vector<ComparedSeries> series;

  [[nodiscard]] int count(Kind kind) const;
  [[nodiscard]] bool fails() const;
};

/// What a topology says about a job.
struct Links {
  bool has_nvlink = true;
  int domains = 1;
};

struct DiffSettings {
  double threshold = 0.05;  ///< No smaller change counts, however quiet the data.
  /// Asked about series that name a topology.
  std::function<std::optional<Links>(const Measurement& setup)> links_of = {};
};

/// Regressions fail. Throws InputError if the sets have no size of any series in common.
Diff compare(std::span<const Reference> before, std::span<const Measurement> after, const DiffSettings& settings = {});

/// With nothing to compare with, dips fail.
Diff inspect(std::span<const Measurement> results, const DiffSettings& settings = {});

}  // namespace tutti::regression
