#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "models/placement.hpp"
#include "validation/results/measurement.hpp"

namespace tutti::cli {

/// What the commands that read results share, as typed.
struct MeasurementOptions {
  std::vector<std::string> files;
  std::optional<std::string> topology;
  JobSize size;  ///< For results that do not say.
  std::vector<std::string> overrides;
  std::optional<std::string> library;
  std::string format_name = "table";

  /// `files`, with the files of each folder in its place.
  [[nodiscard]] std::vector<std::string> paths() const;
  /// With `topology`, all are of that one. Where the files name several, only the rows of that name are kept.
  [[nodiscard]] std::vector<Measurement> read() const;
  /// Throws InputError if writing `path` would replace one of the results, or a file that a point's topology is made
  /// of.
  void expect_no_input_at(const std::string& path, std::span<const Measurement> points) const;
  /// Says on stderr where points are of another GPU or release of NCCL than their topology.
  void note_other_setups(std::span<const Measurement> points) const;
};

}  // namespace tutti::cli
