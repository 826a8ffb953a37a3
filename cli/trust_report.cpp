#include "cli/trust_report.hpp"

#include <fmt/core.h>

namespace tutti::cli {

Json trust_record(const Trust& trust) {
  std::string measured;
  if (const auto& record = trust.record) {
    const auto& [least, most] = record->gpus;
    measured = fmt::format("{:.1f}% at the median and {:.1f}% at p90, over {} measurements on {} GPUs from {} to {}",
                           100 * record->median, 100 * record->p90, record->points,
                           least == most ? std::to_string(most) : fmt::format("{} to {}", least, most),
                           format_size(record->sizes.least), format_size(record->sizes.most));
  }
  const bool within = trust.record && trust.outside.empty();
  return {{"validated", within},
          {"median_error", within ? Json(trust.record->median) : Json()},
          {"p90_error", within ? Json(trust.record->p90) : Json()},
          {"note", within ? "validated error: " + measured
                          : fmt::format("outside what was validated: {}{}", trust.outside,
                                        measured.empty() ? "" : "; the error was " + measured)}};
}

std::string trust_cell(const Json& record) {
  return record["validated"] == true ? fmt::format("{:.1f}%", 100 * record["median_error"].get<double>()) : "?";
}

}  // namespace tutti::cli
