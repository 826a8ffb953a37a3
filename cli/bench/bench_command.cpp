
#include "cli/bench/bench_report.hpp"
#include "cli/bench/suite_report.hpp"
#include "cli/token_options.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "runtime/environment.hpp"
#include "validation/tuning/contenders.hpp"

namespace tutti::cli {
namespace {

template <class Kind>
std::vector<Kind> parse_names(const std::string& list) {
  std::vector<Kind> kinds;
  for (const std::string& word : split_at_commas(list)) kinds.push_back(parse_name<Kind>(word));
  return kinds;
}

/// A sweep ends with its last size, even if no step leads there.
std::vector<Bytes> suite_sizes(SharedOptions shared) {
  if (shared.size_list) return shared.sizes(largest_suite_size);
  if (!shared.has("-b") && !shared.has("-e") && !shared.has("-f")) return {};
  if (!shared.has("-b")) shared.first_size = std::to_string(smallest_suite_size);
  if (!shared.has("-f")) shared.size_factor = suite_size_factor;
  std::vector<Bytes> sizes = shared.sizes(largest_suite_size);
  const Bytes last = shared.last_size ? parse_size(*shared.last_size) : largest_suite_size;
  if (sizes.back() < last) sizes.push_back(last);
  return sizes;
}

SuitePlan suite_plan(const SharedOptions& shared, const BenchOptions& options) {
  SuitePlan plan{.suites = split_at_commas(*options.suites),
                 .peer_library = *options.peer_library,
                 .backend = options.parsed_backend(),
                 .launch = options.launch(),
                 .ranks = options.ranks,
                 .sizes = suite_sizes(shared),
                 .op = parse_name<ReduceOp>(shared.op),
                 .root = shared.root,
                 .method = options.method};
  if (shared.has("--collective")) plan.collectives = parse_names<Collective>(shared.collective);
  if (shared.has("--dtype")) plan.types = parse_names<DataType>(shared.type);
  if (options.method.graph || options.plain) plan.graph = options.method.graph;
  if (shared.constraints().force_anything()) plan.forced = shared.constraints();
  return plan;
}

Json record_of(const BenchResult& measurement, int ranks) {
  const Call& call = measurement.call;
  const Seconds time = measurement.out_of_place.time;
  Json record = result_record(call, ranks, measurement.size, time, measurement.choice);
  record["count"] = call.count;
  record["dtype"] = name_of(call.type);
  record["op"] = reduces(call.collective) ? name_of(call.op) : "none";
  record["root"] = has_root(call.collective) ? call.root : -1;
  record["wrong"] = measurement.out_of_place.wrong + measurement.in_place.wrong;
  record["in_place"] = speed_record(call, ranks, measurement.in_place.time);
  record["in_place"]["wrong"] = measurement.in_place.wrong;
  if (measurement.peer_time) {
    record["peer"] = {{"time_us", Microseconds(*measurement.peer_time).count()},
                      {"ratio", *measurement.peer_time / time}};
  }
  return record;
}

bool environment_steers_choices() {
  return std::ranges::any_of(std::array{"NCCL_ALGO", "NCCL_PROTO", "TUTTI_REPRODUCIBLE", "TUTTI_TUNING_FILE"},
                             [](const char* name) { return environment_text(name).value_or("0") != "0"; });
}

Table start_table(const Call& call, const Team& team, const Bench& bench, const BenchMethod& method, bool is_forced) {
  std::vector<std::string> notes = {
      fmt::format("Measured {} with {} ranks on {}, at most {} channels", name_of(call.collective), team.ranks(),
                  describe_devices(team), bench.tutti().max_channels()),
      fmt::format("{}; the median of {}{} batches, each timed by its slowest rank",
                  method.graph ? "Graph replays" : "Plain calls", method.batches ? "" : "up to ",
                  method.batches.value_or(BenchMethod::usual_batches))};
  if (bench.tutti().allows_direct()) notes.emplace_back("Large calls go from buffer to buffer");
  if (!is_forced) notes.emplace_back("No choice is forced");
  std::vector<std::vector<Column>> columns = {{{"/bytes", "size", "(B)", 12},
                                               {"/count", "count", "(elements)", 11},
                                               {"/dtype", "type"},
                                               {"/op", "redop", "", 5},
                                               {"/root", "root", "", 4}},
                                              speed_columns("", "out-of-place"),
                                              {{"/out_of_place_wrong", "#wrong", "", 6}},
                                              speed_columns("/in_place", "in-place"),
                                              {{"/in_place/wrong", "#wrong", "", 6}},
                                              choice_columns("")};
  if (const TeamCommunicator* peer = bench.peer()) {
    notes.push_back(fmt::format("peer: {}, version {}, out of place; a ratio above 1 means that Tutti is faster",
                                peer->library().path(), peer->library().version()));
    columns.push_back({{"/peer/time_us", "time", "(us)", 11, "peer"}, {"/peer/ratio", "ratio", "", 6}});
  }
  return {notes, columns};
}

}  // namespace

std::optional<BenchBackend> BenchOptions::parsed_backend() const {
  if (!backend) return std::nullopt;
  return static_cast<BenchBackend>(find_name("backend", *backend, backend_names));
}

std::optional<Launch> BenchOptions::launch() const {
  std::optional<Launch> found = detect_launch();
  if (!id_file) return found;
  if (!found) throw InputError("--id-file is for processes that mpirun, srun or torchrun started");
  if (id_file->empty()) throw InputError("--id-file needs a path");
  found->id_file = *id_file;
  return found;
}

ExitStatus bench(const SharedOptions& shared, const BenchOptions& options) {
  if (const std::optional<TokenPhase> phase = token_phase_of(shared)) return bench_tokens(*phase, shared, options);
  const Format format = shared.format();
  if (options.suites) return report_suites(suite_plan(shared, options), format);
  const Call call = shared.call();
  if (call.collective == Collective::sendrecv && options.peer_library && shared.constraints().force_anything()) {
    throw InputError("with --against, sendrecv is a send and a receive, for which no choice can be forced");
  }
  const Constraints constraints = shared.constraints();
  const Team team(options.parsed_backend(), options.ranks, options.launch());
  const bool on_host = team.backend() == BenchBackend::host;
  std::vector<Bytes> sizes;
  team.succeed_together([&] {
    sizes = shared.sizes(on_host ? 32 << 20 : 256 << 20);
    if (options.method.graph) team.expect_graphs();
    if (call.root >= team.ranks()) throw InputError("root {} is not one of {} ranks", call.root, team.ranks());
  });
  Bench bench(team, std::ranges::max(sizes), options.method, options.peer_library);
  bench.tutti().force(constraints);
  const bool is_forced = constraints.force_anything() || options.contenders || environment_steers_choices();

  std::optional<Table> table;
  if (team.first_rank() == 0 && format == Format::table)
    table = start_table(call, team, bench, options.method, is_forced);
  Json results = Json::array();
  std::uint64_t wrong = 0;
  const auto measure = [&](Bytes size) {
    const BenchResult measurement = bench.measure(call, size);
    Json record = record_of(measurement, team.ranks());
    wrong += record["wrong"].get<std::uint64_t>();
    results.push_back(record);
    record["out_of_place_wrong"] = measurement.out_of_place.wrong;
    if (table) table->print(record);
  };
  std::optional<tuning::Contenders> contenders;
  if (options.contenders) contenders.emplace(team, bench.tutti(), call, constraints);
  for (const Bytes size : sizes) {
    if (!contenders) measure(size);
    for (const Choice& choice : contenders ? contenders->at(size) : std::vector<Choice>()) {
      if (table && choice.chunk != constraints.chunk) continue;  // The table has no column for it.
      bench.tutti().force(Constraints::of(choice));
      measure(size);
    }
  }

  Json setup = bench_setup(team, options.method);
  setup.update({{"direct", bench.tutti().allows_direct()}, {"forced", is_forced}});
  return finish_bench(team, format, setup, results, wrong);
}

}  // namespace tutti::cli
