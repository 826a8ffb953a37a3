#include "cli/prediction/trust_report.hpp"

#include <fmt/core.h>

#include "cli/number_text.hpp"

namespace tutti::cli {

Json trust_record(const Trust& trust) {
  std::string measured;
  if (const auto& record = trust.record) {
    measured = fmt::format(
        "{:.1f}% at the median and {:.1f}% at p90, over {} {} points on {} GPUs{} from {} to {}{}",
        100 * record->median, 100 * record->p90, record->points, record->held_out ? "held-out" : "fitted", record->gpus,
        record->domains > 1 ? fmt::format(" in {} NVLink domains", record->domains) : "", format_size(record->smallest),
        format_size(record->largest), trust.is_between ? ", the worse of the measured jobs on either side" : "");
  }
  const bool within = trust.record && trust.outside.empty();
  return {{"validated", within},
          {"median_error", within ? Json(trust.record->median) : Json()},
          {"p90_error", within ? Json(trust.record->p90) : Json()},
          {"held_out", within ? Json(trust.record->held_out) : Json()},
          {"note", within ? "validated error: " + measured
                          : fmt::format("outside what was validated: {}{}", trust.outside,
                                        measured.empty() ? "" : "; the error was " + measured)}};
}

std::string trust_cell(const Json& record) {
  return record["validated"] == true ? percent(record["median_error"].get<double>()) : "?";
}

}  // namespace tutti::cli
