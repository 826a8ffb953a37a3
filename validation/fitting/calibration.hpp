#pragma once

#include "validation/fitting/experiment.hpp"

namespace tutti {

struct Calibration {
  struct Value {
    Parameter parameter;
    std::string before;
    std::string after;
    std::string undetermined;  ///< Why the measurements do not determine it, or nothing.
    double error = 0;          ///< As a share of it; 0 where that is not known.
  };

  std::vector<Value> values;
  std::vector<Scored> before;
  std::vector<Scored> after;
  /// Each point as predicted by a fit that left it out. Empty where there are too few, and for the presets.
  std::vector<Scored> held_out;
};

/// Fits one topology, which every measurement names. Values that the measurements do not determine stay as they are.
Calibration calibrate(const std::vector<Measurement>& measurements, const std::vector<std::string>& overrides,
                      const Progress& progress = {});

void expect_presets(const std::vector<Measurement>& measurements);

/// Fits what the presets take from topologies/fitted, all at once, starting from the assumed values.
Calibration calibrate_presets(const std::vector<Measurement>& measurements, const Progress& progress = {});

enum class LeaveOut : std::uint8_t { ranks, source };

/// Predicts each source, or each rank count of each preset, with the presets fitted again without it.
std::vector<Scored> score_left_out(const std::vector<Measurement>& measurements, LeaveOut leave_out,
                                   const Progress& progress = {});

}  // namespace tutti
