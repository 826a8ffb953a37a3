#include "cli/training_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/counted.hpp"

namespace tutti::cli {
namespace {

/// Reads one of the document's records.
struct Entry {
  const Json& json;

  Entry operator[](const char* key) const { return {json.at(key)}; }
  [[nodiscard]] double number(const char* key) const { return json.at(key).get<double>(); }
  [[nodiscard]] std::string text(const char* key) const { return json.at(key).get<std::string>(); }
  [[nodiscard]] std::string fixed(const char* key, int decimals = 0) const {
    return fmt::format("{:.{}f}", number(key), decimals);
  }
  [[nodiscard]] std::string share(const char* key, double whole = 1) const {
    return fmt::format("{:.0f}%", 100 * number(key) / whole);
  }
  [[nodiscard]] std::string count(const char* key, const char* noun) const {
    return counted(json.at(key).get<int>(), noun);
  }
  [[nodiscard]] std::string step() const { return fixed("step_s", number("step_s") < 10 ? 2 : 1); }
};

std::string training_setting(const Entry& document) {
  const Entry work = document["workload"];
  const bool has_target = !document["target"]["step_s"].json.is_null();
  return fmt::format("Training {} ({:.1f}B parameters) in {}: {} of {} a step, up to {}{}",
                     document["model"].text("name"), document["model"].number("parameters") / 1e9,
                     work.text("precision"), work.count("global_batch", "sequence"), work.count("sequence", "token"),
                     work.count("max_gpus", "GPU"),
                     has_target ? fmt::format(", at most {:g} s a step", document["target"].number("step_s")) : "");
}

void add_misfit(std::vector<std::string>& lines, const std::string& system, const Entry& misfit) {
  const Entry memory = misfit["memory_gib"];
  lines.push_back(fmt::format("The model does not fit on {}: {} on {} is {} GiB short on each.", system,
                              misfit.text("layout"), misfit.count("gpus", "GPU"), misfit.fixed("short_gib", 1)));
  lines.push_back(fmt::format(
      "It needs {} GiB for weights, {} for gradients, {} for the optimizer and {} for activations, and has {}.",
      memory.fixed("weights", 1), memory.fixed("gradients", 1), memory.fixed("optimizer", 1),
      memory.fixed("activations", 1), misfit.fixed("available_gib", 1)));
  const Entry smallest = misfit["smallest_that_fits"];
  lines.push_back(smallest.json.is_null()
                      ? "No job of any size fits; shorten the sequences."
                      : fmt::format("The smallest layout that fits is {}, with --gpus {}{}.", smallest.text("layout"),
                                    smallest.fixed("gpus"),
                                    smallest.json.at("drops_pins") == true ? " and nothing pinned" : ""));
}

std::string system_verdict(const Entry& system) {
  if (const Entry best = system["best"]; !best.json.is_null()) {
    return fmt::format("{} takes {} s a step on {}, at {} tok/s/GPU and {} MFU.", system.text("name"), best.step(),
                       best.count("gpus", "GPU"), best.fixed("tok_s_gpu"), best.share("mfu"));
  }
  const Entry fastest{system["frontier"].json.back()};
  return fmt::format("No layout on {} meets the target. The fastest, {}, takes {} s a step.", system.text("name"),
                     fastest.text("layout"), fastest.step());
}

std::vector<std::string> training_verdicts(const Entry& document) {
  std::vector<std::string> lines;
  for (const Json& record : document["comparisons"].json) {
    const Entry lead{record};
    std::string causes;
    for (const Json& factor : lead["factors"].json) {
      causes += fmt::format("{} {}x from its {}", causes.empty() ? ":" : " and", Entry{factor}.fixed("factor", 2),
                            factor.at("cause") == "gpu" ? "GPU" : "fabric");
    }
    lines.push_back(fmt::format("{} gives {}x the tok/s/GPU of {} ({}x per dollar, {}x per MW){}.", lead.text("system"),
                                lead.fixed("ratio", 2), lead.text("reference"), lead.fixed("ratio_per_dollar", 2),
                                lead.fixed("ratio_per_mw", 2), causes));
  }
  for (const Json& record : document["systems"].json) {
    const Entry system{record};
    if (record.at("fits") == true) {
      lines.push_back(system_verdict(system));
    } else {
      add_misfit(lines, system.text("name"), system["shortfall"]);
    }
  }
  return lines;
}

bool is_on_frontier(const Json& system, const Json& job) {
  return std::ranges::count(system.at("frontier"), job) > 0;
}

TextTable jobs_table(const Json& systems) {
  TextTable table{"Frontier: the fastest layout of each job size",
                  {{"system", true},
                   {"GPUs"},
                   {""},
                   {"layout", true},
                   {"micro-batches"},
                   {"recomputed"},
                   {"step s"},
                   {"tok/s/GPU"},
                   {"MFU"}}};
  table.note = "* is the best; - is beaten on both step time and tok/s/GPU; MFU is of the bf16 rate";
  for (const Json& system : systems) {
    for (const Json& record : system.at("jobs")) {
      const Entry job{record};
      table.rows.push_back({{&record == &system.at("jobs").front() ? Entry{system}.text("name") : "", job.fixed("gpus"),
                             record == system.at("best")      ? "*"
                             : is_on_frontier(system, record) ? ""
                                                              : "-",
                             job.text("layout"), job.fixed("micro_batches") + " of " + job.fixed("micro_batch"),
                             job.share("recomputed_layers", job.number("stage_layers")), job.step(),
                             job.fixed("tok_s_gpu"), job.share("mfu")}});
    }
  }
  return table;
}

std::vector<TextTable> tables_of_best(const Json& systems) {
  TextTable time{"The best of each: what a step goes to",
                 {{"system", true},
                  {"step s"},
                  {"compute"},
                  {"memory"},
                  {"launches"},
                  {"bubble"},
                  {"tensor", false, "exposed communication"},
                  {"expert"},
                  {"data"},
                  {"pipeline"}}};
  TextTable cost{"What a GPU holds, and the cost at these prices (--price, --power)",
                 {{"system", true},
                  {"weights", false, "GiB"},
                  {"gradients"},
                  {"optimizer"},
                  {"activations"},
                  {"$/GPU-h", false, "cost"},
                  {"$/M tok"},
                  {"kW/GPU"},
                  {"M tok/s/MW"}}};
  TextTable change{"What --set changes",
                   {{"system", true},
                    {"before", false, "tok/s/GPU"},
                    {"after"},
                    {"change"},
                    {"before", false, "step s"},
                    {"after"}}};
  for (const Json& record : systems) {
    const Entry system{record};
    const Entry best = system["best"];
    if (best.json.is_null()) continue;
    std::vector<std::string> shares = {system.text("name"), best.step()};
    for (const char* key : {"compute", "memory", "launches", "bubble"})
      shares.push_back(best["step_split_s"].share(key, best.number("step_s")));
    for (const char* key : {"tensor", "expert", "data", "pipeline"})
      shares.push_back(best["communication_s"].share(key, best.number("step_s")));
    time.rows.push_back({shares});
    const Entry memory = best["memory_gib"];
    cost.rows.push_back(
        {{system.text("name"), memory.fixed("weights", 1), memory.fixed("gradients", 1), memory.fixed("optimizer", 1),
          memory.fixed("activations", 1), system.fixed("usd_per_gpu_hour", 2), best.fixed("usd_per_million_tokens", 3),
          fmt::format("{:.2f}", system.number("watts_per_gpu") / 1e3),
          fmt::format("{:.2f}", best.number("tok_s_mw") / 1e6)}});
    if (!record.contains("without_overrides")) continue;
    const Entry before = system["without_overrides"]["best"];
    change.rows.push_back({{system.text("name"), before.fixed("tok_s_gpu"), best.fixed("tok_s_gpu"),
                            fmt::format("{:+.1f}%", 100 * (best.number("tok_s_gpu") / before.number("tok_s_gpu") - 1)),
                            before.step(), best.step()}});
  }
  return {change, time, cost};
}

void print_job_rows(const Json& document) {
  Json rows = Json::array();
  for (const Json& system : document.at("systems")) {
    for (const Json& job : system.at("jobs")) {
      rows.push_back({{"system", system.at("name")},
                      {"best", job == system.at("best")},
                      {"on_frontier", is_on_frontier(system, job)}});
      rows.back().update(job);
    }
  }
  print_csv(rows);
}

}  // namespace

PlanWords training_words(const Json& document) {
  PlanWords words{{training_setting({document})},
                  training_verdicts({document}),
                  tables_of_best(document.at("systems")),
                  "Predicted only: no training time has been checked against a measurement."};
  words.tables.insert(words.tables.begin(), jobs_table(document.at("systems")));
  std::erase_if(words.tables, [](const TextTable& table) { return table.rows.empty(); });
  return words;
}

void print_training(Format format, const Json& document) {
  const PlanWords words = training_words(document);
  for (const Json& note : document.at("notes"))
    fmt::print(stderr, "tutti: note: {}\n", printable(note.get<std::string>()));
  if (format != Format::table) fmt::print(stderr, "tutti: {}\n", words.trust);
  if (format == Format::json) return print_json(document);
  if (format == Format::table) fmt::print("# {}\n\n", printable(words.setting.front()));
  for (const std::string& line : words.verdicts)
    fmt::print(format == Format::csv ? stderr : stdout, "{}\n", printable(line));
  if (format == Format::csv) return print_job_rows(document);
  for (const TextTable& table : words.tables) {
    fmt::print("\n");
    print_table(table);
  }
  fmt::print("\n# {}\n", words.trust);
}

}  // namespace tutti::cli
