#pragma once

#include "cli/commands.hpp"
#include "cli/measurement_options.hpp"
#include "validation/serving/rows.hpp"

namespace tutti::cli {

struct ValidateOptions {
  MeasurementOptions results;
  std::optional<std::string> max_median;
  std::optional<std::string> max_p90;
  std::optional<std::string> max_topology_median;
  std::optional<std::string> page_file;
  std::optional<std::string> leave_out;
  std::optional<std::string> record_folder;
  serving::Subject served;
};

struct CalibrateOptions {
  MeasurementOptions results;  ///< Its first file is the topology, unless `presets`.
  std::optional<std::string> output;
  bool presets = false;
  bool unfitted = false;
};

ExitStatus validate(const ValidateOptions& options);
ExitStatus calibrate(CalibrateOptions options);

}  // namespace tutti::cli
