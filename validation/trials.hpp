#pragma once

#include <span>

#include "sim/token_prediction.hpp"
#include "validation/results/measurement.hpp"

namespace tutti {

Placement seats_of(const Measurement& measurement, const Topology& topology);

/// Measurements that differ only in size, and the question that predicts them.
struct Trial {
  Measurement first;
  std::vector<std::size_t> points;  ///< Indices of the measurements, in the order of the question's sizes.
  Question question;                ///< For dispatch and combine, only its sizes count.

  /// Of dispatch or combine, without its counts of tokens.
  [[nodiscard]] std::optional<TokenQuestion> token_question() const;

  /// Throws InputError that names the first measurement's place, as predict_trial() does.
  [[nodiscard]] Fabric fabric(const Topology& topology) const;
};

/// Every measurement must name its topology and its ranks. One without a library gets the topology's.
std::vector<Trial> trials_of(std::span<const Measurement> measurements);

/// A point's predicted time, and what another estimate of it needs.
struct Foreseen {
  Seconds time{};
  std::string description = {};  ///< As in "ring ll128 24".
  Choice choice = {};
  std::optional<TokenPrediction> of_tokens = {};
};

/// Just as `tutti sim` does.
std::vector<Foreseen> predict_trial(const Trial& trial, const Topology& topology);
Scored scored(const Trial& trial, Measurement measured, const Foreseen& prediction);

/// `overrides` apply to every topology.
std::vector<Scored> score(std::span<const Measurement> measurements, std::span<const std::string> overrides = {},
                          const Progress& progress = {});

}  // namespace tutti
