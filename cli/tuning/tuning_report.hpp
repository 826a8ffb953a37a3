#pragma once

#include "cli/options.hpp"
#include "validation/tuning/judgement.hpp"

namespace tutti::cli {

void print_ranges(const tuning::Table& table, Format format);

struct Checked {
  tuning::Table table;
  std::vector<tuning::Evidence> evidence = {};
  std::vector<tuning::Judgement> judgements = {};  ///< One for each.
  double tolerance = 0;
  std::string backend = {};  ///< Only where the times were taken here.
};

/// JSON and CSV have a result for each way and size, which `calibrate` and `diff` can read.
void print_check(const Checked& checked, Format format);

}  // namespace tutti::cli
