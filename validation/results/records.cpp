#include "validation/results/records.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <array>

#include "models/names.hpp"
#include "models/placement.hpp"
#include "validation/results/fields.hpp"

namespace tutti::results {
namespace {

/// Nothing for an empty field, and for the words that stand for one.
template <class Parse>
auto optional_field(const Record& record, std::string_view name, Parse parse) {
  using Field = std::optional<decltype(parse(std::string()))>;
  const std::string text = record(name);
  const std::string key = key_of(text);
  if (text.empty() || text == "-" || key == "auto" || key == "unknown" || key == "none" || key == "na") return Field();
  return blaming(name, [&] { return Field(parse(text)); });
}

template <class Parse>
auto field(const Record& record, std::string_view name, Parse parse) {
  if (const auto value = optional_field(record, name, parse)) return *value;
  throw InputError("there is no value for '{}'", name);
}

std::string as_text(std::string_view text) {
  return shortened(text);
}

int as_whole(std::string_view text) {
  return parse_count(text, 0, max_job_ranks);
}

Seconds as_time(std::string_view text) {
  return parse_time(text);
}

Bytes as_size(std::string_view text) {
  if (!contains(text, "E") && !contains(text, "e+")) return parse_size(text);
  throw InputError("'{}' may have been rounded by a spreadsheet; write the size in full", text);
}

bool as_flag(std::string_view text) {
  constexpr std::array<std::string_view, 6> words = {"false", "true", "0", "1", "no", "yes"};
  return find_name("truth value", text, words) % 2 == 1;
}

std::string as_algorithm(std::string_view text) {
  return nccl_algorithm_named(text).value_or(boost::to_lower_copy(shortened(text)));
}

int product(int first, int second) {
  return parse_ranks(std::to_string(std::int64_t{first} * second));
}

void read_job(const Record& record, Measurement& measurement) {
  const std::optional<int> nodes = optional_field(record, "nodes", parse_ranks);
  const std::optional<int> per_node = optional_field(record, "gpus_per_node", parse_ranks);
  std::optional<int> ranks = optional_field(record, "gpus", parse_ranks);
  if (!ranks) ranks = optional_field(record, "ranks", parse_ranks);
  if (!ranks) ranks = optional_field(record, "ep_size", parse_ranks);
  if (!ranks && !(nodes && per_node)) throw InputError("the job's size needs 'nodes' and 'gpus_per_node', or 'gpus'");

  measurement.ranks = ranks ? *ranks : product(*nodes, *per_node);
  measurement.nodes = nodes.value_or(per_node ? measurement.ranks / *per_node : 0);
  if (measurement.nodes > measurement.ranks ||
      (per_node && std::int64_t{measurement.nodes} * *per_node != measurement.ranks)) {
    throw InputError("'nodes' and 'gpus_per_node' do not make {} GPUs", measurement.ranks);
  }
}

Call read_call(const Record& record) {
  Call call{field(record, "collective", parse_name<Collective>)};
  call.type = optional_field(record, "dtype", parse_name<DataType>).value_or(call.type);
  if (reduces(call.collective)) call.op = optional_field(record, "op", parse_name<ReduceOp>).value_or(call.op);
  if (has_root(call.collective)) call.root = optional_field(record, "root", as_whole).value_or(0);
  return call;
}

std::optional<TokenPhase> phase_of(const Record& record) {
  for (const TokenPhase phase : every<TokenPhase>()) {
    if (same_name(record("collective"), name_of(phase)) || same_name(record("phase"), name_of(phase))) return phase;
  }
  if (record("collective").empty() && !record("phase").empty()) return field(record, "phase", parse_name<TokenPhase>);
  return std::nullopt;
}

/// Where a row does not say, tokens were routed as by the library's own benchmark.
void route_as_benchmarked(TokenExchange& exchange, int ranks) {
  constexpr int gpus_in_a_node = 8;
  constexpr int most_nodes_of_a_token = 4;
  if (same_name(exchange.library, "trtllm")) exchange.shape.routing = RoutingKind::balanced;
  if (!same_name(exchange.mode, "normal") || ranks <= gpus_in_a_node * most_nodes_of_a_token) return;
  exchange.shape.groups = ranks / gpus_in_a_node;
  exchange.shape.chosen_groups = most_nodes_of_a_token;
}

void read_exchange(const Record& record, TokenPhase phase, Measurement& measurement, Collector& collector) {
  const auto count = [](std::string_view text) { return parse_count(text, 1, max_tokens); };
  TokenExchange exchange{
      phase,
      {field(record, "hidden", count), field(record, "topk", count), field(record, "experts", count)},
      boost::to_lower_copy(field(record, "library", as_text)),
      optional_field(record, "mode", as_text).value_or("")};
  TokenShape& shape = exchange.shape;
  if (same_name(record("dtype"), "fp8_or_bf16")) {
    collector.remark("fp8_or_bf16 is taken as fp8");
  } else {
    shape.type = field(record, "dtype", parse_name<TokenType>);
  }
  if (record("routing").empty()) {
    route_as_benchmarked(exchange, measurement.ranks);
  } else {
    shape.set_routing(record("routing"));
    shape.groups = optional_field(record, "groups", count).value_or(1);
    shape.chosen_groups = optional_field(record, "chosen_groups", count).value_or(shape.groups);
  }
  shape.check();
  measurement.size =
      field(record, record("tokens").empty() ? "tokens_per_rank" : "tokens", count) * shape.value_bytes(phase);
  if (!measurement.channels)
    measurement.channels =
        optional_field(record, "sms", [](std::string_view text) { return parse_count(text, 1, max_channels); });
  measurement.exchange = std::move(exchange);
}

}  // namespace

void read_record(const Record& record, Collector& collector) {
  if (const std::string schema = record("schema"); !schema.empty() && number_in(schema) != 1) {
    throw InputError("this version of Tutti reads schema 1, not '{}'", schema);
  }
  Measurement measurement;
  const std::optional<TokenPhase> phase = phase_of(record);
  if (!phase) {
    measurement.size = field(record, "bytes", as_size);
    if (measurement.size == 0) return;
    measurement.call = read_call(record);
    measurement.library = optional_field(record, "library", parse_name<Library>);
  }
  measurement.time = field(record, "time_us", as_time);
  measurement.in_place_time = time_in(record("in_place_time_us"));
  read_job(record, measurement);
  measurement.topology = optional_field(record, "topology", [](std::string text) { return text; }).value_or("");
  measurement.graph = optional_field(record, "graph", as_flag).value_or(false);
  measurement.algorithm = optional_field(record, "algo", as_algorithm).value_or("");
  measurement.protocol = optional_field(record, "proto", parse_name<Protocol>);
  measurement.channels =
      optional_field(record, "channels", [](std::string_view text) { return parse_count(text, 0, max_channels); });
  if (measurement.channels == 0) measurement.channels.reset();
  measurement.chunk = optional_field(record, "chunk", as_size).value_or(0);
  measurement.is_default = !optional_field(record, "forced", as_flag).value_or(true);
  measurement.direct = optional_field(record, "direct", as_flag).value_or(false);
  if (phase) read_exchange(record, *phase, measurement, collector);
  measurement.library_version = optional_field(record, "library_version", as_text).value_or("");
  measurement.source = optional_field(record, "source_id", as_text).value_or("");
  if (counts_wrong_data(record("wrong"))) return collector.leave_out(with_wrong_data);

  // Only `tutti bench` names a backend.
  if (const std::string backend = key_of(record("backend")); !backend.empty()) {
    measurement.nodes = std::max(measurement.nodes, 1);
    const int gpus =
        optional_field(record, "distinct_gpus", as_whole).value_or(backend == "host" ? 0 : measurement.ranks);
    if (are_partly_shared(gpus, measurement)) return collector.leave_out(on_partly_shared_gpus);
    measurement.shares_gpus = gpus < measurement.ranks;
  }
  collector.add(std::move(measurement));
}

void read_rccl_record(const Record& record, bool has_out_of_place, Collector& collector) {
  if (field(record, "inPlace", as_flag) && has_out_of_place) return;
  if (!has_out_of_place) collector.remark(in_place_only);
  Measurement measurement;
  measurement.size = field(record, "size", as_size);
  if (measurement.size == 0) return;
  const std::optional<TestName> test = test_named_in(record("name") + record("collective"));
  if (!test || !test->collective) return collector.leave_out(of_unknown_collective);
  const std::optional<Call> call = call_of(*test->collective, record("type"), record("redop"), 0);
  if (!call) return collector.leave_out(of_unknown_operand);
  if (counts_wrong_data(record("wrong"))) return collector.leave_out(with_wrong_data);

  measurement.call = *call;
  measurement.time = field(record, "time", as_time);
  measurement.library = Library::rccl;
  if (const std::optional<int> processes = optional_field(record, "ranks", parse_ranks)) {
    measurement.ranks = product(*processes, field(record, "gpusPerRank", parse_ranks));
    measurement.nodes = *processes == 1 ? 1 : 0;  // The report's `nodes` counts groups of processes, not hosts.
  } else {
    measurement.ranks = field(record, "gpus", parse_ranks);
    measurement.nodes = 1;
  }
  collector.add(std::move(measurement));
}

}  // namespace tutti::results
