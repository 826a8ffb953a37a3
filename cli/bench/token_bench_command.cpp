#include "algorithms/token_schedule.hpp"
#include "cli/bench/bench_report.hpp"
#include "cli/commands.hpp"
#include "cli/token_options.hpp"
#include "models/error.hpp"
#include "validation/tokens/token_bench.hpp"

namespace tutti::cli {
namespace {

using TokenRun = TokenBenchResult::Run;

Json medians_of(const TokenRun& run) {
  return {{"time_us", Microseconds(run.phase.front()).count()},
          {"round_trip_us", Microseconds(run.round_trip.front()).count()},
          {"wrong", run.wrong}};
}

/// Tutti is held against whichever form is the faster.
Json token_peer_record(const TokenRun& tutti, const TokenRun& padded, const TokenRun& counted) {
  const TokenRun best{std::min(padded.phase, counted.phase), std::min(padded.round_trip, counted.round_trip),
                      padded.wrong + counted.wrong};
  Json record = medians_of(best);
  record.update({{"ratio", best.phase.front() / tutti.phase.front()},
                 {"round_trip_ratio", best.round_trip.front() / tutti.round_trip.front()},
                 {"form", best.round_trip == padded.round_trip ? "padded" : "counted"},
                 {"padded", medians_of(padded)},
                 {"counted", medians_of(counted)}});
  return record;
}

Json token_bench_record(const TokenBenchPlan& plan, int tokens, const TokenBenchResult& result) {
  Json record = token_record(plan.phase, plan.shape, tokens, result.tutti.phase, result.remote_rows,
                             result.choice.algorithm, result.choice.channels);
  record["wrong"] = result.tutti.wrong;
  for (std::size_t i = 0; i < token_percentiles.size(); ++i) {
    record["round_trip"][fmt::format("p{}_us", token_percentiles.at(i))] =
        Microseconds(result.tutti.round_trip.at(i)).count();
  }
  if (result.padded_peer && result.counted_peer)
    record["peer"] = token_peer_record(result.tutti, *result.padded_peer, *result.counted_peer);
  return record;
}

Table start_token_table(const TokenBenchPlan& plan, const Team& team, const TokenBench& bench) {
  std::vector<std::string> notes = {
      "Measured " + describe_tokens(plan.shape, plan.phase),
      fmt::format("{} ranks on {}; {}", team.ranks(), describe_devices(team),
                  plan.method.graph ? "graph replays" : "plain calls"),
      "Percentiles are over routings, each timed as a batch of calls by its slowest rank"};
  std::vector<std::vector<Column>> columns = {
      {{"/tokens", "tokens", "", 7}, {"/bytes", "size", "(B)", 11}},
      token_columns("", plan.phase == TokenPhase::dispatch ? "dispatch" : "combine"),
      {{"/round_trip/p50_us", "p50", "(us)", 9, "round trip"}, {"/round_trip/p99_us", "p99", "(us)", 9}},
      {{"/wrong", "#wrong", "", 6}, {"/algo", "algo"}, {"/channels", "blocks", "", 6}}};
  if (const TeamCommunicator* peer = bench.peer()) {
    notes.push_back(
        fmt::format("peer: sends and receives of {}, version {}, in their faster form; a ratio above 1 "
                    "means that Tutti is faster",
                    peer->library().path(), peer->library().version()));
    columns.push_back({{"/peer/time_us", "p50", "(us)", 9, "peer"}, {"/peer/ratio", "ratio", "", 6}});
    columns.push_back({{"/peer/round_trip_us", "p50", "(us)", 9, "peer's round trip"},
                       {"/peer/round_trip_ratio", "ratio", "", 6},
                       {"/peer/form", "form"},
                       {"/peer/wrong", "#wrong", "", 6}});
  }
  return {notes, columns};
}

}  // namespace

ExitStatus bench_tokens(TokenPhase phase, const SharedOptions& shared, const BenchOptions& options) {
  const Format format = shared.format();
  for (const char* option : {"--suite", "--contenders", "--offset"}) {
    if (shared.has(option)) throw InputError("{} does not apply to {}", option, shared.collective);
  }
  const TokenShape shape = token_shape_of(shared);
  const std::vector<int> counts = token_counts_of(shared, phase, shape);
  const TokenBenchPlan plan{
      .phase = phase,
      .shape = shape,
      .most_tokens = std::ranges::max(counts),
      .algorithm = shared.algorithm == "auto" ? nullptr : find_token_algorithm(shared.algorithm).name.data(),
      .max_blocks = shared.channels,
      .method = options.method,
      .peer_library = options.peer_library};
  const Team team(options.parsed_backend(), options.ranks, options.launch());
  TokenBench bench(team, plan);

  std::optional<Table> table;
  Json results = Json::array();
  std::uint64_t wrong = 0;
  for (const int tokens : counts) {
    const Json record = token_bench_record(plan, tokens, bench.measure(tokens));
    wrong += record["wrong"].get<std::uint64_t>() + record.value("/peer/wrong"_json_pointer, std::uint64_t{0});
    results.push_back(record);
    if (team.first_rank() != 0 || format != Format::table) continue;
    if (!table) table = start_token_table(plan, team, bench);
    table->print(record);
  }
  Json setup = bench_setup(team, options.method);
  setup["forced"] = plan.algorithm != nullptr || plan.max_blocks.has_value();
  setup.update(token_shape_record(shape, phase));
  return finish_bench(team, format, setup, results, wrong);
}

}  // namespace tutti::cli
