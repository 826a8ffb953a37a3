#include "cli/plan/serving_sentences.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/json_fields.hpp"

namespace tutti::cli {
namespace {

std::string precision_words(const Json& precision) {
  const std::string first = precision.front().get<std::string>();
  std::map<std::string, std::vector<std::string>> others;
  for (const auto& [key, label] :
       {std::pair{"attention", "attention"}, {"shared_experts", "shared experts"}, {"mlp", "dense layers"}}) {
    if (precision.value(key, first) != first) others[text_in(precision, key)].emplace_back(label);
  }
  std::string words = first + " weights";
  for (const auto& [name, parts] : others) words += fmt::format(" ({} in {})", fmt::join(parts, ", "), name);
  return fmt::format("{}, {} KV cache", words, text_in(precision, "kv_cache"));
}

void add_shortfall(std::vector<std::string>& lines, const std::string& system, const Json& shortfall) {
  const Json& memory = shortfall.at("memory_gib");
  lines.push_back(fmt::format("The model{} does not fit on {}: {} is {} GiB short on each GPU.",
                              figure_in(memory, "kv_cache") > figure_in(memory, "weights") ? "'s KV cache" : "", system,
                              text_in(shortfall, "layout"), rounded_in(shortfall, "short_gib", 1)));
  lines.push_back(fmt::format("It needs {} GiB for weights, {} for the KV cache and {} for activations, and has {}.",
                              rounded_in(memory, "weights", 1), rounded_in(memory, "kv_cache", 1),
                              rounded_in(memory, "activations", 1), rounded_in(shortfall, "available_gib", 1)));
  const Json& smallest = shortfall.at("smallest_that_fits");
  lines.push_back(smallest.is_null()
                      ? "No layout fits at any size; narrow the precision, or take shorter or fewer sequences."
                      : fmt::format("The smallest layout that fits is {}, with --gpus {}.", text_in(smallest, "layout"),
                                    rounded_in(smallest, "gpus")));
}

void add_override_gain(std::vector<std::string>& lines, const std::string& system, const Json& speeds) {
  const auto change = [](const Json& speed) { return 100 * (figure_in(speed, "ratio") - 1); };
  const auto most = std::max_element(speeds.begin(), speeds.end(), [&](const Json& a, const Json& b) {
    return std::abs(change(a)) < std::abs(change(b));
  });
  if (most == speeds.end()) return;
  lines.push_back(change(*most) == 0
                      ? fmt::format("--set leaves the tok/s/GPU of {} as it was.", system)
                      : fmt::format("--set changes the tok/s/GPU of {} most at {} tok/s/user: by {:+.1f}%.", system,
                                    rounded_in(*most, "tok_s_user"), change(*most)));
}

void add_ratios(std::vector<std::string>& lines, const Json& comparison, const Json& target) {
  const std::string at_speed =
      target.at("tok_s_user").is_null() ? "" : fmt::format(" for {:.4g} tok/s/user", figure_in(target, "tok_s_user"));
  const std::string reference = text_in(comparison, "reference");
  lines.push_back(fmt::format("{} gives {}x the tok/s/GPU of {}, each at its best{}: {}x per dollar, {}x per MW.",
                              text_in(comparison, "system"), rounded_in(comparison, "ratio", 2), reference, at_speed,
                              rounded_in(comparison, "ratio_per_dollar", 2),
                              rounded_in(comparison, "ratio_per_mw", 2)));
  if (const Json& speeds = comparison.at("by_speed"); !speeds.empty()) {
    const Json& widest = *std::max_element(speeds.begin(), speeds.end(),
                                           [](const Json& a, const Json& b) { return a.at("ratio") < b.at("ratio"); });
    if (figure_in(widest, "ratio") > 1.1 * figure_in(comparison, "ratio")) {
      lines.push_back(fmt::format("  It gives {}x at {} tok/s/user, the widest gap at a round speed.",
                                  rounded_in(widest, "ratio", 2), rounded_in(widest, "tok_s_user")));
    }
  }
  if (comparison.at("ratio_to_simplest") == comparison.at("ratio")) return;
  lines.push_back(fmt::format("  It gives {}x against the simplest layout on {}: {}, with prefill and decode together.",
                              rounded_in(comparison, "ratio_to_simplest", 2), reference,
                              text_in(comparison.at("start"), "layout")));
}

}  // namespace

std::vector<std::string> serving_setting(const Json& document) {
  const Json& model = document.at("model");
  const Json& workload = document.at("workload");
  const Json& target = document.at("target");
  std::string first = fmt::format("{} ({:.{}f}B parameters", text_in(model, "name"),
                                  figure_in(model, "parameters") / 1e9, figure_in(model, "parameters") < 1e11 ? 1 : 0);
  if (figure_in(model, "experts") > 0)
    first += fmt::format(", {:.1f}B active", figure_in(model, "active_parameters") / 1e9);
  first += fmt::format("): {} tokens in, {} out, up to {} GPUs", rounded_in(workload, "input"),
                       rounded_in(workload, "output"), rounded_in(workload, "max_gpus"));
  if (!target.at("tok_s_user").is_null())
    first += fmt::format(", at least {:.4g} tok/s/user", figure_in(target, "tok_s_user"));
  if (!target.at("ttft_ms").is_null()) first += fmt::format(", first token in {} ms", rounded_in(target, "ttft_ms"));
  if (figure_in(workload, "draft_tokens") > 0)
    first += fmt::format(", {} tokens a step by speculation", rounded_in(workload, "tokens_per_step", 2));
  std::map<std::string, std::vector<std::string>> systems_by_precision;
  for (const Json& system : document.at("systems"))
    systems_by_precision[precision_words(system.at("precision"))].push_back(text_in(system, "name"));
  std::vector<std::string> lines = {first};
  for (const auto& [words, names] : systems_by_precision) {
    lines.push_back(systems_by_precision.size() == 1 ? words : fmt::format("{}: {}", fmt::join(names, ", "), words));
  }
  return lines;
}

std::vector<std::string> serving_verdicts(const Json& document) {
  std::vector<std::string> lines;
  for (const Json& comparison : document.at("comparisons")) {
    add_ratios(lines, comparison, document.at("target"));
  }
  for (const Json& system : document.at("systems")) {
    const std::string name = text_in(system, "name");
    if (system.contains("gain_from_overrides")) add_override_gain(lines, name, system.at("gain_from_overrides"));
    if (!system.at("shortfall").is_null()) {
      add_shortfall(lines, name, system.at("shortfall"));
    } else if (system.at("frontier").empty()) {
      const Json& earliest = system.at("earliest");
      lines.push_back(fmt::format("No layout on {} gives the first token in time. The soonest, {}, takes {} ms.", name,
                                  text_in(earliest, "layout"), rounded_in(earliest, "ttft_ms")));
    } else if (system.at("best").is_null()) {
      const Json& fastest = system.at("frontier").front();
      lines.push_back(fmt::format("No layout on {} meets the target. The fastest, {}, gives {} tok/s/user.", name,
                                  text_in(fastest, "layout"), rounded_in(fastest, "tok_s_user", 1)));
    }
  }
  return lines;
}

std::string serving_trust(const Json& document) {
  const Json& error = document.at("validated_error");
  if (error.is_null()) return "Predicted, with efficiencies that were not checked against measurements.";
  return fmt::format("Predicted. TPOT was {:.0f}% off at the median for {}; all else is unchecked.",
                     100 * figure_in(error, "tpot_median_left_out"), text_in(error, "measured_on"));
}

}  // namespace tutti::cli
