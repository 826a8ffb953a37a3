#include "cli/plan/plan_options.hpp"

#include "cli/options.hpp"
#include "models/error.hpp"
#include "models/llm/catalog.hpp"
#include "models/names.hpp"
#include "models/topology_file.hpp"

namespace tutti::cli {
namespace {

template <class Parse>
auto parse_flag(std::string_view flag, const std::optional<std::string>& text, Parse parse)
    -> std::optional<decltype(parse(""))> {
  if (!text) return std::nullopt;
  return blaming(flag, [&] { return parse(*text); });
}

Seconds tpot_for_speed(std::string_view text) {
  const double tokens_per_user = parse_factor(text);
  if (tokens_per_user < 0.1) throw InputError("'{}' is less than 0.1", text);
  return Seconds(1 / tokens_per_user);
}

double parse_chance(std::string_view text) {
  const double chance = text.ends_with('%') ? parse_percentage(text) : parse_factor(text);
  if (chance > 1) throw InputError("'{}' is not a chance like 80% or 0.8", text);
  return chance;
}

/// The override for one system, from a list with one value for all or one for each.
void add_listed_override(std::vector<std::string>& overrides, std::string_view key,
                         const std::optional<std::string>& list, double (*parse)(std::string_view), std::size_t system,
                         std::size_t systems) {
  if (!list) return;
  const std::vector<std::string> values = split_at_commas(*list);
  if (values.size() != 1 && values.size() != systems) {
    throw InputError("--{} has {} values; give one, or one for each system ({})", key, values.size(), systems);
  }
  const std::string& value = values[system % values.size()];
  parse_flag(fmt::format("--{}", key), value, parse);
  overrides.push_back(fmt::format("gpu.{}={}", key, value));
}

}  // namespace

std::vector<plan::System> PlanOptions::systems() const {
  std::vector<plan::System> loaded;
  for (const std::string& name : topologies) {
    std::vector<std::string> all = overrides;
    add_listed_override(all, "price", prices, llm::parse_price, loaded.size(), topologies.size());
    add_listed_override(all, "power", powers, llm::parse_watts, loaded.size(), topologies.size());
    loaded.push_back({load_topology(name, all)});
    if (!overrides.empty()) loaded.back().unchanged = load_topology(name);
  }
  return loaded;
}

plan::Libraries PlanOptions::libraries() const {
  const std::optional<Library> collectives = parse_flag("--library", library, parse_name<Library>);
  return {collectives, collectives == Library::tutti && !token_library ? library : token_library};
}

std::optional<int> PlanOptions::most_gpus() const {
  if (!nodes) return gpus;
  const int in_a_node = load_topology(topologies.front(), overrides).gpus_per_node;
  for (const std::string& name : topologies) {
    if (load_topology(name, overrides).gpus_per_node != in_a_node)
      throw InputError("these systems' nodes differ in size, so give --gpus and not --nodes");
  }
  return *nodes * in_a_node;
}

serving::Request PlanOptions::serving_request() const {
  serving::Request request{.model = llm::load_model(model),
                           .decode = pins,
                           .prefill = prefill_pins,
                           .batch = concurrency,
                           .overlap = !no_overlap,
                           .tunes_chunk = !chunk};
  serving::Traffic& traffic = request.traffic;
  traffic.input = parse_flag("--input", input, serving::parse_length).value_or(traffic.input);
  traffic.output = parse_flag("--output", output, serving::parse_length).value_or(traffic.output);
  traffic.chunk = parse_flag("--chunk", chunk, serving::parse_length).value_or(traffic.chunk);
  traffic.draft_tokens = draft_tokens.value_or(acceptance ? 1 : 0);
  traffic.acceptance = parse_flag("--acceptance", acceptance, parse_chance).value_or(traffic.acceptance);
  if (precision) request.set_precision(*precision);
  request.cache = parse_flag("--kv-precision", cache_precision, llm::parse_precision);
  request.gpus = most_gpus().value_or(request.gpus);
  if (disaggregated || aggregated) request.disaggregated = disaggregated;
  request.tpot =
      tpot ? parse_flag("--tpot", tpot, parse_duration) : parse_flag("--tok-s-user", tokens_per_user, tpot_for_speed);
  request.ttft = parse_flag("--ttft", ttft, parse_long_duration);
  return request;
}

}  // namespace tutti::cli
