#pragma once

#include "algorithms/progress.hpp"
#include "validation/batch_timer.hpp"
#include "validation/tuning/probes.hpp"

namespace tutti::tuning {

struct Examination {
  Scope scope;
  double tolerance = 0;
  int repeats = 3;    ///< Of the ways that are close to the best. A possible miss gets up to three times as many.
  bool wide = false;  ///< Also tries ways that the table has no curve for, as it does where there are no curves.
  BenchMethod method = {.batches = 3};
  std::string vendor_path = {};
};

/// Sets what must be in the environment before the first team is made.
void prepare_environment_for(const Table& table);

/// Times the table's job for this team. Throws InputError if it has none, or is for other hardware.
std::vector<Evidence> time_on(const Team& team, const Table& table, const Examination& examination,
                              std::vector<std::string>& notes, const Progress& progress);

}  // namespace tutti::tuning
