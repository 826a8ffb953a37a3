#include "algorithms/registry.hpp"
#include "cli/inputs.hpp"
#include "cli/measurement_options.hpp"
#include "cli/progress_line.hpp"
#include "cli/report.hpp"
#include "cli/tuning/tuning_commands.hpp"
#include "cli/tuning/tuning_page.hpp"
#include "cli/tuning/tuning_report.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/text_file.hpp"
#include "models/topology_file.hpp"
#include "models/tuning/files.hpp"
#include "validation/tuning/correction.hpp"
#include "validation/tuning/elsewhere.hpp"
#include "validation/tuning/shapes.hpp"

namespace tutti::cli {
namespace {

using namespace tuning;

/// As the runtime reads them. The reader has done the same for NCCL's.
void resolve_own_algorithms(tuning::Table& table) {
  for (TunedJob& job : table.jobs) {
    for (Section& section : job.sections) {
      for (tuning::Range& range : section.ranges) range.choice.algorithm = find_algorithm(range.choice.algorithm).name;
    }
  }
}

void expect_something_in(const Scope& scope, const tuning::Table& table, std::vector<std::string>& notes) {
  if (scope.last && scope.first > *scope.last) {
    throw InputError("nothing was checked: -b, {}, is larger than -e, {}", format_size(scope.first),
                     format_size(*scope.last));
  }
  const std::vector<Collective> present = scope.collectives_in(table, {});
  for (const Collective collective : scope.collectives) {
    const std::string lack = fmt::format("the table has no ranges for {}", name_of(collective));
    if (present.empty()) throw InputError("nothing was checked: {}", lack);
    if (std::ranges::count(present, collective) == 0) notes.push_back(lack);
  }
}

std::string_view why_nothing_is_judged(std::span<const Evidence> checked) {
  bool has_decided_size = false;
  bool has_forced_run = false;
  for (const Evidence& evidence : checked) {
    for (const auto& [size, ways] : evidence.sizes) {
      has_decided_size = has_decided_size || evidence.is_decided_at(size);
      has_forced_run = has_forced_run || ways.size() > ways.count(Way());
    }
  }
  if (!has_decided_size) return "there are no times for the table's jobs, in its ranges and from -b to -e";
  if (has_forced_run) return "there is no size with times both for the table's choice and for another";
  return "no run forces a choice; 'tutti tune --commands' prints such runs, and nccl-tests shows what was forced only "
         "with NCCL_DEBUG=INFO";
}

/// For teams of threads: the table's jobs of one node, unless the command line names some.
std::vector<std::optional<int>> team_sizes(const tuning::Table& table, const JobList& given,
                                           std::vector<std::string>& notes) {
  if (given.ranks) {
    const std::vector<int> counts = parse_counts(*given.ranks);
    return {counts.begin(), counts.end()};
  }
  std::vector<std::optional<int>> sizes;
  for (const TunedJob& job : table.jobs) {
    const std::optional<int> ranks = job.shape.ranks > 0 ? std::optional(job.shape.ranks) : std::nullopt;
    if (std::max(job.shape.nodes, job.shape.domains) > 1) {
      notes.push_back(fmt::format("left out {}: start the check under mpirun, srun or torchrun, or give --results",
                                  job.shape.text()));
    } else if (std::ranges::count(sizes, ranks) == 0) {
      sizes.push_back(ranks);
    }
  }
  return sizes;
}

class Check {
 public:
  Check(const SharedOptions& shared, const BenchOptions& bench, const CheckOptions& options)
      : bench_(bench), options_(options), format_(shared.format()), examination_(options.examination) {
    ReadTable read = read_table(options.table);
    notes_ = std::move(read.notes);
    has_calls_ = read.has_calls;
    if (read.table.library == Library::tutti) blaming(options.table, [&] { resolve_own_algorithms(read.table); });
    if (options.nodes_per_domain) read.table.system.nodes_per_domain = *options.nodes_per_domain;
    checked_ = {.table = std::move(read.table), .tolerance = parse_percentage(options.tolerance)};
    Scope& scope = examination_.scope;
    scope.collectives = parse_collectives(options.collectives);
    scope.first = parse_size(shared.first_size);
    if (shared.last_size) scope.last = parse_size(*shared.last_size);
    expect_something_in(scope, checked_.table, notes_);

    results_.files = options.results;
    const std::vector<std::string> paths = results_.paths();
    std::set<std::string> inputs(paths.begin(), paths.end());
    inputs.insert(options.table);
    if (options.topology) inputs.merge(inputs_of(*options.topology, options.overrides));
    expect_free_outputs(inputs, {options.output, options.page_file});
    if (options.output) static_cast<void>(table_text(checked_.table, *options.output));
    const bool writes_csv = names_csv(options.output.value_or(""));
    scope.chunks = !writes_csv && !names_csv(options.table);
    if (writes_csv && checked_.table.has_chunks()) {
      throw InputError("the table was tuned with chunks, which NVIDIA's CSV cannot hold; tune with --csv");
    }
  }

  ExitStatus from_results() {
    std::vector<Measurement> measurements = results_.read();
    if (std::erase_if(measurements, [](const Measurement& point) { return point.exchange.has_value(); }) > 0) {
      notes_.emplace_back("left out dispatch and combine, which no table decides");
    }
    checked_.evidence = evidence_in(measurements, checked_.table, has_calls_, examination_.scope, notes_);
    return conclude(true);
  }

  ExitStatus in_simulation(const Topology& topology) {
    std::vector<Placement> jobs;
    if (options_.jobs.is_empty()) jobs = jobs_named_by(checked_.table, topology, notes_);
    if (jobs.empty()) jobs = options_.jobs.place_on(topology);
    checked_.evidence = evidence_from_simulating(topology, jobs, checked_.table, examination_.scope, notes_,
                                                 progress_line(topology.name));
    return conclude(true);
  }

  ExitStatus on_hardware() {
    tuning::Table& table = checked_.table;
    if (options_.library_path && table.library == Library::tutti)
      throw InputError("--against is for tables of NCCL and RCCL");
    prepare_environment_for(table);
    examination_.tolerance = checked_.tolerance;
    examination_.vendor_path =
        options_.library_path.value_or(table.library == Library::rccl ? "librccl.so.1" : "libnccl.so.2");
    std::optional<BenchBackend> backend = bench_.parsed_backend();
    if (!backend && table.system.device == "host") backend = BenchBackend::host;

    const std::optional<Launch> launch = bench_.launch();
    if (!launch) {
      for (const std::optional<int> ranks : team_sizes(table, options_.jobs, notes_)) time_with(Team(backend, ranks));
      return conclude(true);
    }
    const Team team(backend,
                    options_.jobs.ranks ? std::optional(parse_counts(*options_.jobs.ranks).front()) : std::nullopt,
                    launch);
    time_with(team);
    // A launcher ends the job at the first status other than 0, so none may leave before the results are out.
    ExitStatus status = fine;
    team.succeed_together([&] { status = conclude(team.first_rank() == 0); });
    return status;
  }

 private:
  void time_with(const Team& team) {
    tuning::Table& table = checked_.table;
    const bool on_host = team.backend() == BenchBackend::host;
    if (bench_.method.graph) team.expect_graphs();
    table.graph = examination_.method.graph = !on_host && !bench_.plain && (bench_.method.graph || table.graph);
    checked_.backend = backend_names.at(static_cast<std::size_t>(team.backend()));
    const Progress progress = team.first_rank() == 0 ? progress_line("check") : Progress();
    for (Evidence& evidence : time_on(team, table, examination_, notes_, progress))
      checked_.evidence.push_back(std::move(evidence));
  }

  void write_correction() const {
    if (!options_.output && !options_.page_file) return;
    std::vector<std::string> notes;
    const tuning::Table table = corrected(checked_.table, checked_.evidence, notes);
    if (!table.has_ranges())
      notes.emplace_back("the library's default was best at every size, so the corrected table changes nothing");
    print_notes(notes);
    if (options_.page_file) replace_file(*options_.page_file, tuning_page(table));
    if (options_.output) replace_file(*options_.output, table_text(table, *options_.output));
  }

  ExitStatus conclude(bool prints) {
    for (const Evidence& evidence : checked_.evidence)
      checked_.judgements.push_back(judge(evidence, checked_.tolerance));
    const Summary summary = summarise(checked_.judgements);
    if (prints) print_notes(notes_);
    if (summary.sizes == 0) throw InputError("nothing was checked: {}", why_nothing_is_judged(checked_.evidence));
    if (prints) {
      write_correction();
      print_check(checked_, format_);
      flush_output();
    }
    return summary.misses > 0 ? finding : fine;
  }

  const BenchOptions& bench_;
  const CheckOptions& options_;
  Format format_;
  Examination examination_;
  MeasurementOptions results_;
  Checked checked_;
  bool has_calls_ = false;
  std::vector<std::string> notes_;
};

}  // namespace

ExitStatus check(const SharedOptions& shared, const BenchOptions& bench, const CheckOptions& options) {
  Check check(shared, bench, options);
  if (!options.results.empty()) return check.from_results();
  if (options.topology) return check.in_simulation(load_topology(*options.topology, options.overrides));
  return check.on_hardware();
}

}  // namespace tutti::cli
