#include "cli/plan_tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

namespace tutti::cli {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 4> deployment_kinds = {
    {{"simplest", "simplest"}, {"together", "together"}, {"apart", "apart"}, {"across", "across nodes"}}};

std::string plan_text(const Json& record, const char* key) {
  return record.at(key).get<std::string>();
}

double plan_number(const Json& record, const char* key) {
  return record.at(key).get<double>();
}

std::string plan_cell(const Json& record, const char* key, int decimals = 0) {
  return fmt::format("{:.{}f}", plan_number(record, key), decimals);
}

std::string precision_words(const Json& precision) {
  const std::string first = precision.front().get<std::string>();
  std::map<std::string, std::vector<std::string>> others;
  for (const auto& [key, label] :
       {std::pair{"attention", "attention"}, {"shared_experts", "shared experts"}, {"mlp", "dense layers"}}) {
    if (precision.value(key, first) != first) others[plan_text(precision, key)].emplace_back(label);
  }
  std::string words = first + " weights";
  for (const auto& [name, parts] : others) words += fmt::format(" ({} in {})", fmt::join(parts, ", "), name);
  return fmt::format("{}, {} KV cache", words, plan_text(precision, "kv_cache"));
}

void add_shortfall(std::vector<std::string>& lines, const std::string& system, const Json& shortfall) {
  const Json& memory = shortfall.at("memory_gib");
  lines.push_back(fmt::format("The model does not fit on {}: {} is {} GiB short on each GPU.", system,
                              plan_text(shortfall, "layout"), plan_cell(shortfall, "short_gib", 1)));
  lines.push_back(fmt::format("It needs {} GiB for weights, {} for the KV cache and {} for activations, and has {}.",
                              plan_cell(memory, "weights", 1), plan_cell(memory, "kv_cache", 1),
                              plan_cell(memory, "activations", 1), plan_cell(shortfall, "available_gib", 1)));
  const Json& smallest = shortfall.at("smallest_that_fits");
  lines.push_back(smallest.is_null() ? "No layout fits at any size; narrow the precision, or shorten the sequences."
                                     : fmt::format("The smallest layout that fits is {}, with --gpus {}.",
                                                   plan_text(smallest, "layout"), plan_cell(smallest, "gpus")));
}

void add_ratios(std::vector<std::string>& lines, const Json& comparison) {
  const std::string reference = plan_text(comparison, "reference");
  lines.push_back(fmt::format("{} gives {}x the tok/s/GPU of {}, each at its best: {}x per dollar, {}x per MW.",
                              plan_text(comparison, "system"), plan_cell(comparison, "ratio", 2), reference,
                              plan_cell(comparison, "ratio_per_dollar", 2), plan_cell(comparison, "ratio_per_mw", 2)));
  if (const Json& speeds = comparison.at("by_speed"); !speeds.empty()) {
    const Json& widest = *std::max_element(speeds.begin(), speeds.end(),
                                           [](const Json& a, const Json& b) { return a.at("ratio") < b.at("ratio"); });
    if (plan_number(widest, "ratio") > 1.1 * plan_number(comparison, "ratio")) {
      lines.push_back(fmt::format("  It gives {}x at {} tok/s/user, where the gap is widest.",
                                  plan_cell(widest, "ratio", 2), plan_cell(widest, "tok_s_user")));
    }
  }
  if (comparison.at("ratio_to_simplest") == comparison.at("ratio")) return;
  lines.push_back(fmt::format("  It gives {}x against the simplest layout on {}: {}, with prefill and decode together.",
                              plan_cell(comparison, "ratio_to_simplest", 2), reference,
                              plan_text(comparison.at("start"), "layout")));
}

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
          {{shown.empty() ? plan_text(system, "name") : "", label + std::string(point == system.at("best") ? " *" : ""),
            plan_text(point, "layout"), plan_cell(point, "gpus"), plan_cell(point, "concurrency"),
            plan_cell(point, "tok_s_gpu"), plan_cell(point, "tok_s_user", 1), plan_cell(point, "ttft_ms")}});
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
      return fmt::format("{:.0f}%", 100 * plan_number(best.at("tpot_split_ms"), key) / plan_number(best, "tpot_ms"));
    };
    table.rows.push_back({{plan_text(system, "name"), plan_cell(best, "tpot_ms", 1), share("compute"), share("memory"),
                           share("launches"), share("communication"), plan_cell(system, "usd_per_gpu_hour", 2),
                           plan_cell(best, "usd_per_million_tokens", 3),
                           fmt::format("{:.2f}", plan_number(system, "watts_per_gpu") / 1e3),
                           fmt::format("{:.2f}", plan_number(best, "tok_s_mw") / 1e6)}});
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
                   {"before", false, "TTFT ms"},
                   {"after"}}};
  for (const Json& system : document.at("systems")) {
    if (!system.contains("without_overrides")) continue;
    for (const auto& [key, label] : deployment_kinds) {
      const Json& before = system.at("without_overrides").at(key);
      const Json& after = system.at(key);
      if (before.is_null() || after.is_null()) continue;
      table.rows.push_back(
          {{plan_text(system, "name"), label, plan_cell(before, "tok_s_gpu"), plan_cell(after, "tok_s_gpu"),
            fmt::format("{:+.1f}%", 100 * (plan_number(after, "tok_s_gpu") / plan_number(before, "tok_s_gpu") - 1)),
            plan_cell(before, "ttft_ms"), plan_cell(after, "ttft_ms")}});
    }
  }
  return table;
}

TextTable factors_table(const Json& comparison) {
  const std::string system = plan_text(comparison, "system");
  const std::map<std::string, std::string> changes = {{"layout", "a better layout"},
                                                      {"disaggregation", "disaggregation"},
                                                      {"fabric", "the fabric of " + system},
                                                      {"gpu", "its GPU"}};
  const Json& start = comparison.at("start");
  TextTable table{
      fmt::format("Where the {}x of {} comes from", plan_cell(comparison, "ratio_to_simplest", 2), system),
      {{"change", true}, {"factor"}, {"tok/s/GPU"}, {"layout", true}},
      {{{plan_text(comparison, "reference"), "", plan_cell(start, "tok_s_gpu"), plan_text(start, "layout")}}}};
  for (const Json& factor : comparison.at("factors")) {
    table.rows.push_back({{"+ " + changes.at(plan_text(factor, "cause")), plan_cell(factor, "factor", 2) + "x",
                           plan_cell(factor, "tok_s_gpu"), plan_text(factor, "layout")}});
  }
  return table;
}

TextTable frontier_table(const Json& document) {
  const Json& systems = document.at("systems");
  TextTable table{"Frontier: the most tok/s/GPU at each speed for a user (--format csv has the layouts)",
                  {{"tok/s/user", true}}};
  for (const Json& system : systems) table.rows.push_back({{plan_text(system, "name")}});
  for (const Json& speed : document.at("by_speed")) {
    table.headings.push_back({plan_cell(speed, "tok_s_user")});
    for (std::size_t i = 0; i < systems.size(); ++i) {
      const Json& point = speed.at("systems").at(i);
      table.rows[i].cells.push_back(point.is_null() ? "-" : plan_cell(point, "tok_s_gpu"));
    }
  }
  for (const Json& comparison : document.at("comparisons")) {
    std::vector<std::string> cells = {
        fmt::format("{} / {}", plan_text(comparison, "system"), plan_text(comparison, "reference"))};
    for (const Json& speed : comparison.at("by_speed")) cells.push_back(plan_cell(speed, "ratio", 2) + "x");
    cells.resize(table.headings.size(), "-");
    table.rows.push_back({cells});
  }
  if (table.headings.size() == 1) table.rows.clear();
  return table;
}

void print_frontier_rows(const Json& document) {
  Json rows = Json::array();
  for (const Json& system : document.at("systems")) {
    for (const Json& point : system.at("frontier")) {
      Json row = {{"system", system.at("name")}, {"best", point == system.at("best")}};
      row.update(point);
      rows.push_back(std::move(row));
    }
  }
  print_csv(rows);
  for (const std::string& line : plan_verdicts(document)) fmt::print(stderr, "{}\n", printable(line));
}

}  // namespace

std::vector<std::string> plan_setting(const Json& document) {
  const Json& model = document.at("model");
  const Json& workload = document.at("workload");
  const Json& target = document.at("target");
  std::string first =
      fmt::format("{} ({:.{}f}B parameters", plan_text(model, "name"), plan_number(model, "parameters") / 1e9,
                  plan_number(model, "parameters") < 1e11 ? 1 : 0);
  if (plan_number(model, "experts") > 0)
    first += fmt::format(", {:.1f}B active", plan_number(model, "active_parameters") / 1e9);
  first += fmt::format("): {} tokens in, {} out, up to {} GPUs", plan_cell(workload, "input"),
                       plan_cell(workload, "output"), plan_cell(workload, "max_gpus"));
  if (!target.at("tok_s_user").is_null())
    first += fmt::format(", at least {:.4g} tok/s/user", plan_number(target, "tok_s_user"));
  if (!target.at("ttft_ms").is_null()) first += fmt::format(", first token in {} ms", plan_cell(target, "ttft_ms"));
  if (plan_number(workload, "draft_tokens") > 0)
    first += fmt::format(", {} tokens a step by speculation", plan_cell(workload, "tokens_per_step", 2));
  std::map<std::string, std::vector<std::string>> systems_by_precision;
  for (const Json& system : document.at("systems"))
    systems_by_precision[precision_words(system.at("precision"))].push_back(plan_text(system, "name"));
  std::vector<std::string> lines = {first};
  for (const auto& [words, names] : systems_by_precision) {
    lines.push_back(systems_by_precision.size() == 1 ? words : fmt::format("{}: {}", fmt::join(names, ", "), words));
  }
  return lines;
}

std::vector<std::string> plan_verdicts(const Json& document) {
  std::vector<std::string> lines;
  for (const Json& comparison : document.at("comparisons")) {
    add_ratios(lines, comparison);
  }
  for (const Json& system : document.at("systems")) {
    const std::string name = plan_text(system, "name");
    if (!system.at("shortfall").is_null()) {
      add_shortfall(lines, name, system.at("shortfall"));
    } else if (system.at("frontier").empty()) {
      lines.push_back(fmt::format("No layout on {} gives the first token in time.", name));
    } else if (system.at("best").is_null()) {
      const Json& fastest = system.at("frontier").front();
      lines.push_back(fmt::format("No layout on {} meets the target. The fastest, {}, gives {} tok/s/user.", name,
                                  plan_text(fastest, "layout"), plan_cell(fastest, "tok_s_user", 1)));
    }
  }
  return lines;
}

std::vector<TextTable> plan_tables(const Json& document) {
  std::vector<TextTable> tables = {deployments_table(document), overrides_table(document)};
  for (const Json& comparison : document.at("comparisons")) tables.push_back(factors_table(comparison));
  tables.push_back(costs_table(document));
  tables.push_back(frontier_table(document));
  std::erase_if(tables, [](const TextTable& table) { return table.rows.empty(); });
  return tables;
}

std::string plan_trust(const Json& document) {
  const Json& error = document.at("validated_error");
  if (error.is_null()) return "Predicted, with efficiencies that were not checked against measurements.";
  return fmt::format("Predicted. TPOT was {:.0f}% off at the median for {}; all else is unchecked.",
                     100 * plan_number(error, "tpot_median_left_out"), plan_text(error, "measured_on"));
}

void print_plan(Format format, const Json& document) {
  for (const Json& note : document.at("notes"))
    fmt::print(stderr, "tutti: note: {}\n", printable(note.get<std::string>()));
  if (format == Format::json) return print_json(document);
  if (format == Format::csv) return print_frontier_rows(document);
  for (const std::string& line : plan_setting(document)) fmt::print("# {}\n", printable(line));
  const std::vector<std::string> verdicts = plan_verdicts(document);
  if (!verdicts.empty()) fmt::print("\n");
  for (const std::string& line : verdicts) fmt::print("{}\n", printable(line));
  const std::vector<TextTable> tables = plan_tables(document);
  for (const TextTable& table : tables) {
    fmt::print("\n");
    print_table(table);
  }
  if (!tables.empty()) fmt::print("\n# tok/s/GPU counts input and output.\n# {}\n", printable(plan_trust(document)));
}

}  // namespace tutti::cli
