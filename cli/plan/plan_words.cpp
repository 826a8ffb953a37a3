#include "cli/plan/plan_words.hpp"

#include "cli/json_fields.hpp"

namespace tutti::cli {

TextTable::Row row_with_costs(std::vector<std::string> cells, const Json& system) {
  const Json& best = system.at("best");
  cells.insert(cells.end(), {rounded_in(system, "usd_per_gpu_hour", 2), rounded_in(best, "usd_per_million_tokens", 3),
                             fmt::format("{:.2f}", figure_in(system, "watts_per_gpu") / 1e3),
                             fmt::format("{:.2f}", figure_in(best, "tok_s_mw") / 1e6)});
  return {std::move(cells)};
}

std::string change_between(const Json& before, const Json& after) {
  return fmt::format("{:+.1f}%", 100 * (figure_in(after, "tok_s_gpu") / figure_in(before, "tok_s_gpu") - 1));
}

void print_plan_notes(const Json& document) {
  for (const Json& note : document.at("notes"))
    fmt::print(stderr, "tutti: note: {}\n", printable(note.get<std::string>()));
}

void print_words(const PlanWords& words) {
  for (const std::string& line : words.setting) fmt::print("# {}\n", printable(line));
  if (!words.verdicts.empty()) fmt::print("\n");
  for (const std::string& line : words.verdicts) fmt::print("{}\n", printable(line));
  for (const TextTable& table : words.tables) {
    fmt::print("\n");
    print_table(table);
  }
}

void print_plan_rows(const Json& rows, const PlanWords& words) {
  print_csv(rows);
  for (const std::string& line : words.verdicts) fmt::print(stderr, "{}\n", printable(line));
}

}  // namespace tutti::cli
