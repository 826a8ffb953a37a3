#pragma once

#include <functional>
#include <map>

#include "sim/plan/serving_plan.hpp"
#include "validation/accuracy.hpp"
#include "validation/serving/rows.hpp"

namespace tutti::serving {

struct ScoredRow {
  Row row;
  OperatingPoint predicted;  ///< One decoding engine, with the batch that the row implies.

  [[nodiscard]] double error() const { return predicted.tpot() / row.tpot - 1; }
};

/// A system's most tokens for each GPU, beside what a plan finds with the same engines and speed for a user.
struct Peak {
  Row row;
  std::optional<OperatingPoint> predicted;
};

ErrorFigures tpot_figures(std::span<const ScoredRow> rows);

/// Predicts measured operating points. Each function throws InputError with the row's place.
class Scorer {
 public:
  using Adjust = std::function<void(llm::Engine&)>;

  Scorer(std::vector<std::string> overrides, plan::Libraries libraries)
      : overrides_(std::move(overrides)), libraries_(std::move(libraries)) {}

  /// `adjust` changes the efficiencies first.
  ScoredRow score(const Row& row, const Adjust& adjust = {});
  /// One for each topology, highest first.
  std::vector<Peak> peaks(std::span<const Row> rows);
  llm::Engine engine_of(const Row& row);

 private:
  Interconnect& fabric_of(const Row& row);
  Request request_of(const Row& row);

  std::vector<std::string> overrides_;
  plan::Libraries libraries_;
  std::map<std::string, Interconnect> fabrics_;
  std::map<std::string, llm::Model> models_;
};

}  // namespace tutti::serving
