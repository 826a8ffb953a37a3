#include "cli/token_options.hpp"

#include <array>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/settings.hpp"

namespace tutti::cli {
namespace {

// CollectiveX's ladders.
constexpr int last_decode_tokens = 512;
constexpr int last_prefill_tokens = 8192;

std::vector<int> ladder_of(const std::optional<std::string>& stage) {
  constexpr std::array<std::string_view, 3> names = {"both", "decode", "prefill"};
  const std::string_view name = names.at(find_name("phase", stage.value_or("both"), names));
  const std::vector<Bytes> ladder = size_sweep(name == "prefill" ? 2 * last_decode_tokens : 1,
                                               name == "decode" ? last_decode_tokens : last_prefill_tokens, 2);
  return {ladder.begin(), ladder.end()};
}

}  // namespace

std::optional<TokenPhase> token_phase_of(const SharedOptions& shared) {
  for (const TokenPhase phase : every<TokenPhase>()) {
    if (same_name(shared.collective, name_of(phase))) return phase;
  }
  if (shared.tokens != TokenOptions{}) {
    throw InputError("the options of a mixture of experts need --collective dispatch or combine");
  }
  return std::nullopt;
}

TokenShape token_shape_of(const SharedOptions& shared) {
  for (const char* option : {"--op", "--root", "--proto", "--chunk"}) {
    if (shared.has(option)) throw InputError("{} does not apply to {}", option, shared.collective);
  }
  const TokenOptions& options = shared.tokens;
  TokenShape shape;
  shape.hidden = options.hidden.value_or(shape.hidden);
  shape.top_k = options.top_k.value_or(shape.top_k);
  shape.experts = options.experts.value_or(shape.experts);
  if (shared.has("--dtype")) shape.type = parse_name<TokenType>(shared.type);
  if (options.routing) shape.set_routing(*options.routing);
  if (options.groups) {
    const auto [chosen, all] = cut(*options.groups, "/");
    if (all.empty()) throw InputError("--groups {}: expected CHOSEN/ALL, as in 4/8", *options.groups);
    shape.chosen_groups = parse_count(chosen, 1, max_experts);
    shape.groups = parse_count(all, 1, max_experts);
  }
  shape.check();
  return shape;
}

std::vector<int> token_counts_of(const SharedOptions& shared, TokenPhase phase, const TokenShape& shape) {
  const bool has_sizes = shared.size_list || shared.has("-b") || shared.has("-e");
  const TokenOptions& options = shared.tokens;
  if (has_sizes && (options.counts || options.stage)) throw InputError("give tokens or sizes, not both");
  if (!has_sizes && !options.counts) return ladder_of(options.stage);

  std::vector<int> counts;
  if (options.counts) {
    for (const std::string& word : split_at_commas(*options.counts))
      counts.push_back(blaming("--tokens", [&] { return parse_token_count(word, max_tokens); }));
    return counts;
  }
  const Bytes each = shape.value_bytes(phase);
  for (const Bytes size : shared.sizes(last_prefill_tokens * each)) {
    if (size / each > max_tokens) throw InputError("{} is past the limit of {} tokens", format_size(size), max_tokens);
    const int count = std::max(1, static_cast<int>(size / each));
    if (shared.size_list || counts.empty() || count > counts.back()) counts.push_back(count);
  }
  return counts;
}

Json token_shape_record(const TokenShape& shape, TokenPhase phase) {
  return {{"dtype", name_of(shape.type_of(phase))},
          {"hidden", shape.hidden},
          {"topk", shape.top_k},
          {"experts", shape.experts},
          {"routing", shape.routing_name()},
          {"groups", shape.groups},
          {"chosen_groups", shape.chosen_groups}};
}

std::string describe_tokens(const TokenShape& shape, TokenPhase phase) {
  return fmt::format("{} of {}: hidden {}, top-{} of {} experts, {} routing{}", name_of(phase),
                     name_of(shape.type_of(phase)), shape.hidden, shape.top_k, shape.experts, shape.routing_name(),
                     shape.groups > 1 ? fmt::format(" to {} of {} groups", shape.chosen_groups, shape.groups) : "");
}

Json token_record(TokenPhase phase, const TokenShape& shape, int tokens, const TokenTimes& times, double remote_rows,
                  std::string_view algorithm, int channels) {
  const Bytes bytes = tokens * shape.value_bytes(phase);
  const double speed = Bandwidth{static_cast<double>(bytes) / times.front().count()}.gigabytes_per_second();
  Json record = {{"collective", name_of(phase)},
                 {"tokens", tokens},
                 {"bytes", bytes},
                 {"time_us", Microseconds(times.front()).count()}};
  for (std::size_t i = 0; i < times.size(); ++i) {
    record[fmt::format("p{}_us", token_percentiles.at(i))] = Microseconds(times.at(i)).count();
  }
  record.update({{"algbw_GBps", speed},
                 {"busbw_GBps", speed * remote_rows},
                 {"algo", algorithm},
                 {"proto", "none"},
                 {"channels", channels}});
  return record;
}

std::vector<Column> token_columns(const std::string& pointer, const std::string& group) {
  std::vector<Column> columns;
  columns.reserve(token_percentiles.size() + 1);
  for (const int percentile : token_percentiles) {
    columns.push_back({fmt::format("{}/p{}_us", pointer, percentile), fmt::format("p{}", percentile), "(us)", 9,
                       columns.empty() ? group : ""});
  }
  columns.push_back({pointer + "/busbw_GBps", "busbw", "(GB/s)"});
  return columns;
}

}  // namespace tutti::cli
