#include "validation/serving/refit.hpp"

#include <algorithm>
#include <cmath>

#include "models/error.hpp"
#include "validation/fitting/minimise.hpp"

namespace tutti::serving {
namespace {

constexpr std::size_t fitted_numbers = 4;

/// `logs` are the logarithms of factors on the topology's values.
Scorer::Adjust scaling_by(std::vector<double> logs) {
  return [logs = std::move(logs)](llm::Engine& engine) {
    const auto scale = [](double& efficiency, double log) { efficiency = std::min(1.0, efficiency * std::exp(log)); };
    engine.kernel_latency *= std::exp(logs[0]);
    engine.expert_spread *= std::exp(logs[3]);
    scale(engine.memory_efficiency, logs[1]);
    scale(engine.prefill_utilisation, logs[2]);
  };
}

Scorer::Adjust fit_to(Scorer& scorer, std::span<const Row> rows) {
  const auto loss = [&](const std::vector<double>& logs) {
    double sum = 0;
    for (const Row& row : rows) sum += std::pow(std::log1p(scorer.score(row, scaling_by(logs)).error()), 2);
    return sum;
  };
  const auto with_gradient = [&](const std::vector<double>& logs, std::vector<double>& gradient) {
    constexpr double step = 1e-4;
    const double here = loss(logs);
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      std::vector<double> moved = logs;
      moved[i] -= step;
      gradient[i] = (here - loss(moved)) / step;
    }
    return here;
  };
  const auto all = [](double value) { return std::vector<double>(fitted_numbers, value); };
  return scaling_by(minimise(with_gradient, all(0), all(-1.5), all(1.5)));
}

}  // namespace

Refit refit(Scorer& scorer, std::span<const Row> rows) {
  constexpr std::size_t most_rows = 200;
  if (rows.size() <= fitted_numbers + 1 || rows.size() > most_rows) {
    throw InputError("leaving rows out needs from {} to {} of them", fitted_numbers + 2, most_rows);
  }
  Refit result{scorer.engine_of(rows.front()), {}};
  fit_to(scorer, rows)(result.engine);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::vector<Row> others(rows.begin(), rows.end());
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    result.left_out.push_back(scorer.score(rows[i], fit_to(scorer, others)));
  }
  return result;
}

}  // namespace tutti::serving
