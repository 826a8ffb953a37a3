#include "cli/plan/training_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/json_fields.hpp"

namespace tutti::cli {
namespace {

std::string step_in(const Json& job) {
  return rounded_in(job, "step_s", figure_in(job, "step_s") < 10 ? 2 : 1);
}

std::string training_setting(const Json& document) {
  const Json& work = document.at("workload");
  const bool has_target = !document.at("target").at("step_s").is_null();
  return fmt::format(
      "Training {} ({:.1f}B parameters) in {}: {} of {} a step, up to {}{}", text_in(document.at("model"), "name"),
      figure_in(document.at("model"), "parameters") / 1e9, text_in(work, "precision"),
      counted_in(work, "global_batch", "sequence"), counted_in(work, "sequence", "token"),
      counted_in(work, "max_gpus", "GPU"),
      has_target ? fmt::format(", at most {:g} s a step", figure_in(document.at("target"), "step_s")) : "");
}

void add_misfit(std::vector<std::string>& lines, const std::string& system, const Json& misfit) {
  const Json& memory = misfit.at("memory_gib");
  lines.push_back(fmt::format("The model does not fit on {}: {} on {} is {} GiB short on each.", system,
                              text_in(misfit, "layout"), counted_in(misfit, "gpus", "GPU"),
                              rounded_in(misfit, "short_gib", 1)));
  lines.push_back(fmt::format(
      "It needs {} GiB for weights, {} for gradients, {} for the optimizer and {} for activations, and has {}.",
      rounded_in(memory, "weights", 1), rounded_in(memory, "gradients", 1), rounded_in(memory, "optimizer", 1),
      rounded_in(memory, "activations", 1), rounded_in(misfit, "available_gib", 1)));
  const Json& smallest = misfit.at("smallest_that_fits");
  lines.push_back(smallest.is_null() ? "No job of any size fits; shorten the sequences."
                                     : fmt::format("The smallest layout that fits is {}, with --gpus {}{}.",
                                                   text_in(smallest, "layout"), rounded_in(smallest, "gpus"),
                                                   smallest.at("drops_pins") == true ? " and nothing pinned" : ""));
}

std::string system_verdict(const Json& system) {
  if (const Json& best = system.at("best"); !best.is_null()) {
    return fmt::format("{} takes {} s a step on {}, at {} tok/s/GPU and {} MFU.", text_in(system, "name"),
                       step_in(best), counted_in(best, "gpus", "GPU"), rounded_in(best, "tok_s_gpu"),
                       share_in(best, "mfu"));
  }
  const Json& fastest = system.at("frontier").back();
  return fmt::format("No layout on {} meets the target. The fastest, {}, takes {} s a step.", text_in(system, "name"),
                     text_in(fastest, "layout"), step_in(fastest));
}

std::vector<std::string> training_verdicts(const Json& document) {
  std::vector<std::string> lines;
  for (const Json& lead : document.at("comparisons")) {
    std::string causes;
    for (const Json& factor : lead.at("factors")) {
      causes += fmt::format("{} {}x from its {}", causes.empty() ? ":" : " and", rounded_in(factor, "factor", 2),
                            factor.at("cause") == "gpu" ? "GPU" : "fabric");
    }
    lines.push_back(fmt::format("{} gives {}x the tok/s/GPU of {} ({}x per dollar, {}x per MW){}.",
                                text_in(lead, "system"), rounded_in(lead, "ratio", 2), text_in(lead, "reference"),
                                rounded_in(lead, "ratio_per_dollar", 2), rounded_in(lead, "ratio_per_mw", 2), causes));
  }
  for (const Json& system : document.at("systems")) {
    if (system.at("fits") == true) {
      lines.push_back(system_verdict(system));
    } else {
      add_misfit(lines, text_in(system, "name"), system.at("shortfall"));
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
    for (const Json& job : system.at("jobs")) {
      table.rows.push_back(
          {{&job == &system.at("jobs").front() ? text_in(system, "name") : "", rounded_in(job, "gpus"),
            job == system.at("best")      ? "*"
            : is_on_frontier(system, job) ? ""
                                          : "-",
            text_in(job, "layout"), rounded_in(job, "micro_batches") + " of " + rounded_in(job, "micro_batch"),
            share_in(job, "recomputed_layers", figure_in(job, "stage_layers")), step_in(job),
            rounded_in(job, "tok_s_gpu"), share_in(job, "mfu")}});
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
  for (const Json& system : systems) {
    const Json& best = system.at("best");
    if (best.is_null()) continue;
    std::vector<std::string> shares = {text_in(system, "name"), step_in(best)};
    for (const char* key : {"compute", "memory", "launches", "bubble"})
      shares.push_back(share_in(best.at("step_split_s"), key, figure_in(best, "step_s")));
    for (const char* key : {"tensor", "expert", "data", "pipeline"})
      shares.push_back(share_in(best.at("communication_s"), key, figure_in(best, "step_s")));
    time.rows.push_back({shares});
    const Json& memory = best.at("memory_gib");
    cost.rows.push_back(
        row_with_costs({text_in(system, "name"), rounded_in(memory, "weights", 1), rounded_in(memory, "gradients", 1),
                        rounded_in(memory, "optimizer", 1), rounded_in(memory, "activations", 1)},
                       system));
    if (!system.contains("without_overrides")) continue;
    const Json& before = system.at("without_overrides").at("best");
    change.rows.push_back({{text_in(system, "name"), rounded_in(before, "tok_s_gpu"), rounded_in(best, "tok_s_gpu"),
                            change_between(before, best), step_in(before), step_in(best)}});
  }
  return {change, time, cost};
}

Json job_rows(const Json& document) {
  Json rows = Json::array();
  for (const Json& system : document.at("systems")) {
    for (const Json& job : system.at("jobs")) {
      rows.push_back({{"system", system.at("name")},
                      {"best", job == system.at("best")},
                      {"on_frontier", is_on_frontier(system, job)}});
      rows.back().update(job);
    }
  }
  return rows;
}

}  // namespace

PlanWords training_words(const Json& document) {
  PlanWords words{{training_setting(document)},
                  training_verdicts(document),
                  tables_of_best(document.at("systems")),
                  "Predicted only: no training time has been checked against a measurement."};
  words.tables.insert(words.tables.begin(), jobs_table(document.at("systems")));
  std::erase_if(words.tables, [](const TextTable& table) { return table.rows.empty(); });
  return words;
}

void print_training(Format format, const Json& document) {
  const PlanWords words = training_words(document);
  print_plan_notes(document);
  if (format != Format::table) fmt::print(stderr, "tutti: {}\n", words.trust);
  if (format == Format::json) return print_json(document);
  if (format == Format::csv) return print_plan_rows(job_rows(document), words);
  print_words(words);
  fmt::print("\n# {}\n", words.trust);
}

}  // namespace tutti::cli
