#include "sim/trust.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/names.hpp"

namespace tutti {

Trust trust_of(const Fabric& fabric, const Question& question, Bytes size) {
  const Validations& validations = fabric.topology().validations;
  const int domains = fabric.seats().back().domain + 1;
  const auto of_library = [&](const ValidationRecord& record) { return record.library == question.library; };
  if (std::ranges::none_of(validations.records, of_library)) {
    return {{}, fmt::format("no measurement of {} on this system", name_of(question.library))};
  }
  const auto record = std::ranges::find_if(validations.records, [&](const ValidationRecord& other) {
    return of_library(other) && other.collective == question.call.collective &&
           (other.domains.most > 1) == (domains > 1);
  });
  if (record == validations.records.end()) {
    return {{},
            fmt::format("no measurement of {} {}", name_of(question.call.collective),
                        domains > 1 ? "across the network" : "without the network")};
  }

  const Constraints& forced = question.constraints;
  if (!validations.changed.empty()) return {*record, validations.changed + " differs from the measured system"};
  if (forced.algorithm != nullptr || forced.protocol || forced.channels) return {*record, "a choice is forced"};
  if (!question.neighbours.empty()) return {*record, "other collectives run alongside"};
  if (!record->gpus.holds(fabric.ranks())) return {*record, fmt::format("{} GPUs were not measured", fabric.ranks())};
  if (!record->domains.holds(domains)) return {*record, fmt::format("{} NVLink domains were not measured", domains)};
  if (size < record->sizes.least) return {*record, "smaller than any measured size"};
  return {*record, size > record->sizes.most ? "larger than any measured size" : ""};
}

}  // namespace tutti
