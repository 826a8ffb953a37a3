#include "cli/plan/serving_tables.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "cli/json_fields.hpp"
#include "cli/plan/serving_sentences.hpp"

namespace tutti::cli {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 4> deployment_kinds = {
    {{"simplest", "simplest"}, {"together", "together"}, {"apart", "apart"}, {"across", "across nodes"}}};

TextTable deployments_table(const Json& document) {
  TextTable table{"Deployments, with prefill and decode together or apart (prefill -> decode); * is the best",
                  {{"system", true},
                   {"kind", true},
                   {"layout", true},
                   {"GPUs"},
                   {"users"},
                   {"tok/s/GPU"},
                   {"tok/s/user"},
                   {"TTFT ms"}}};
  for (const Json& system : document.at("systems")) {
    std::vector<Json> shown;
    for (const auto& [key, label] : deployment_kinds) {
      const Json& point = system.at(key);
      if (point.is_null() || std::ranges::count(shown, point) > 0) continue;
      table.rows.push_back(
          {{shown.empty() ? text_in(system, "name") : "", label + std::string(point == system.at("best") ? " *" : ""),
            text_in(point, "layout"), rounded_in(point, "gpus"), rounded_in(point, "concurrency"),
            rounded_in(point, "tok_s_gpu"), rounded_in(point, "tok_s_user", 1), rounded_in(point, "ttft_ms")}});
      shown.push_back(point);
    }
  }
  return table;
}

TextTable costs_table(const Json& document) {
  TextTable table{"The best of each: what a token's time goes to, and its cost at these prices (--price, --power)",
                  {{"system", true},
                   {"TPOT ms"},
                   {"compute"},
                   {"memory"},
                   {"launches"},
                   {"exposed comm"},
                   {"$/GPU-h"},
                   {"$/M tok"},
                   {"kW/GPU"},
                   {"M tok/s/MW"}}};
  for (const Json& system : document.at("systems")) {
    const Json& best = system.at("best");
    if (best.is_null()) continue;
    const auto share = [&](const char* key) {
      return share_in(best.at("tpot_split_ms"), key, figure_in(best, "tpot_ms"));
    };
    table.rows.push_back(row_with_costs({text_in(system, "name"), rounded_in(best, "tpot_ms", 1), share("compute"),
                                         share("memory"), share("launches"), share("communication")},
                                        system));
  }
  return table;
}

TextTable overrides_table(const Json& document) {
  TextTable table{"What --set changes",
                  {{"system", true},
                   {"kind", true},
                   {"before", false, "tok/s/GPU"},
                   {"after"},
                   {"change"},
                   {"before", false, "tok/s/user"},
                   {"after"},
                   {"before", false, "TTFT ms"},
                   {"after"}}};
  for (const Json& system : document.at("systems")) {
    if (!system.contains("without_overrides")) continue;
    for (const auto& [key, label] : deployment_kinds) {
      const Json& before = system.at("without_overrides").at(key);
      const Json& after = system.at(key);
      if (before.is_null() || after.is_null()) continue;
      table.rows.push_back(
          {{text_in(system, "name"), label, rounded_in(before, "tok_s_gpu"), rounded_in(after, "tok_s_gpu"),
            change_between(before, after), rounded_in(before, "tok_s_user", 1), rounded_in(after, "tok_s_user", 1),
            rounded_in(before, "ttft_ms"), rounded_in(after, "ttft_ms")}});
    }
  }
  return table;
}

TextTable factors_table(const Json& comparison) {
  const std::string system = text_in(comparison, "system");
  const std::map<std::string, std::string> changes = {{"layout", "a better layout"},
                                                      {"disaggregation", "disaggregation"},
                                                      {"fabric", "the fabric of " + system},
                                                      {"gpu", "its GPU"}};
  const Json& start = comparison.at("start");
  TextTable table{fmt::format("Where the {}x of {} comes from", rounded_in(comparison, "ratio_to_simplest", 2), system),
                  {{"change", true}, {"factor"}, {"tok/s/GPU"}, {"layout", true}},
                  {{{text_in(comparison, "reference"), "", rounded_in(start, "tok_s_gpu"), text_in(start, "layout")}}}};
  for (const Json& factor : comparison.at("factors")) {
    table.rows.push_back({{"+ " + changes.at(text_in(factor, "cause")), rounded_in(factor, "factor", 2) + "x",
                           rounded_in(factor, "tok_s_gpu"), text_in(factor, "layout")}});
  }
  return table;
}

TextTable frontier_table(const Json& document) {
  const Json& systems = document.at("systems");
  TextTable table{"Frontier: the most tok/s/GPU at each speed for a user (--format csv has the layouts)",
                  {{"tok/s/user", true}}};
  for (const Json& system : systems) table.rows.push_back({{text_in(system, "name")}});
  for (const Json& speed : document.at("by_speed")) {
    table.headings.push_back({rounded_in(speed, "tok_s_user")});
    for (std::size_t i = 0; i < systems.size(); ++i) {
      const Json& point = speed.at("systems").at(i);
      table.rows[i].cells.push_back(point.is_null() ? "-" : rounded_in(point, "tok_s_gpu"));
    }
  }
  const auto add_ratio_row = [&](const std::string& label, const Json& speeds) {
    std::vector<std::string> cells = {label};
    for (const Json& speed : speeds) cells.push_back(rounded_in(speed, "ratio", 2) + "x");
    cells.resize(table.headings.size(), "-");
    table.rows.push_back({cells});
  };
  for (const Json& comparison : document.at("comparisons")) {
    add_ratio_row(text_in(comparison, "system") + " / " + text_in(comparison, "reference"), comparison.at("by_speed"));
  }
  for (const Json& system : systems) {
    if (system.contains("gain_from_overrides"))
      add_ratio_row("--set on " + text_in(system, "name"), system.at("gain_from_overrides"));
  }
  if (table.headings.size() == 1) table.rows.clear();
  return table;
}

Json frontier_rows(const Json& document) {
  Json rows = Json::array();
  for (const Json& system : document.at("systems")) {
    for (const Json& point : system.at("frontier")) {
      Json row = {{"system", system.at("name")}, {"best", point == system.at("best")}};
      row.update(point);
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace

PlanWords serving_words(const Json& document) {
  std::vector<TextTable> tables = {deployments_table(document), overrides_table(document)};
  for (const Json& comparison : document.at("comparisons")) tables.push_back(factors_table(comparison));
  tables.push_back(costs_table(document));
  tables.push_back(frontier_table(document));
  std::erase_if(tables, [](const TextTable& table) { return table.rows.empty(); });
  return {serving_setting(document), serving_verdicts(document), tables, serving_trust(document)};
}

void print_serving(Format format, const Json& document) {
  print_plan_notes(document);
  if (format == Format::json) return print_json(document);
  const PlanWords words = serving_words(document);
  if (format == Format::csv) return print_plan_rows(frontier_rows(document), words);
  print_words(words);
  if (!words.tables.empty()) fmt::print("\n# tok/s/GPU counts input and output.\n# {}\n", printable(words.trust));
}

}  // namespace tutti::cli
