#pragma once

#include <string>
#include <vector>

#include "cli/report.hpp"

// What the words and tables of serving and training share.
namespace tutti::cli {

/// What the terminal says of a plan, which its page repeats.
struct PlanWords {
  std::vector<std::string> setting;
  std::vector<std::string> verdicts;
  std::vector<TextTable> tables;
  std::string trust;
};

/// A row of `cells`, and then of the system's price and power, and what tokens cost at its best.
TextTable::Row row_with_costs(std::vector<std::string> cells, const Json& system);
/// Of the tok/s/GPU between two points, as in "+3.1%".
std::string change_between(const Json& before, const Json& after);

/// On stderr.
void print_plan_notes(const Json& document);
/// All but the trust.
void print_words(const PlanWords& words);
/// CSV, with the verdicts on stderr.
void print_plan_rows(const Json& rows, const PlanWords& words);

}  // namespace tutti::cli
