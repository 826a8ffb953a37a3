#include "cli/inputs.hpp"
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
#include "sim/tuning/search.hpp"
#include "validation/tuning/gathering.hpp"

namespace tutti::cli {
namespace {

tuning::Search search_of(const SharedOptions& shared, const TuneOptions& options, const std::vector<Placement>& jobs) {
  tuning::Search search{.library = options.library ? parse_name<Library>(*options.library) : Library::tutti,
                        .call = shared.call(),
                        .collectives = parse_collectives(options.collectives),
                        .first = parse_size(shared.first_size)};
  if (shared.last_size) search.last = parse_size(*shared.last_size);
  search.constraints = shared.constraints(search.library);
  expect_no_other_costs(options.overrides, search.library);
  if (options.csv_file && !tuning::names_csv(*options.csv_file)) {
    throw InputError("--csv: '{}' must end in .csv or .conf, or Tutti would read it as YAML", *options.csv_file);
  }
  search.chunks = !options.csv_file && !tuning::names_csv(options.output.value_or(""));
  if (search.library == Library::tutti) {
    // Ranks that share a device are usually threads of one process.
    search.direct = options.direct || (!options.staged && share_a_device(jobs.front()));
    if (!search.chunks) throw InputError("a .csv or .conf file is for NVIDIA's example tuner; add --library nccl");
  } else if (options.direct || options.staged) {
    throw InputError("--direct and --staged are for --library tutti");
  }
  return search;
}

}  // namespace

std::vector<Placement> JobList::place_on(const Topology& topology) const {
  const auto counts = [](const std::optional<std::string>& list) {
    if (!list) return std::vector<std::optional<int>>(1);
    const std::vector<int> parsed = parse_counts(*list);
    return std::vector<std::optional<int>>(parsed.begin(), parsed.end());
  };
  if (counts(nodes).size() > 1 && counts(gpus).size() > 1)
    throw InputError("give a list for --nodes or for --gpus, not both");
  std::vector<Placement> jobs;
  for (const std::optional<int> some_nodes : counts(nodes)) {
    for (const std::optional<int> some_gpus : counts(gpus)) {
      for (const std::optional<int> some_ranks : counts(ranks))
        jobs.push_back(place(topology, {some_nodes, gpus_per_node, some_gpus, some_ranks}));
    }
  }
  return jobs;
}

void tune(const SharedOptions& shared, const TuneOptions& options) {
  const Format format = shared.format();
  const Topology topology = load_topology(options.topology, options.overrides);
  const std::vector<Placement> jobs = options.jobs.place_on(topology);
  const tuning::Search search = search_of(shared, options, jobs);
  expect_free_outputs(inputs_of(options.topology, options.overrides),
                      {options.output, options.page_file, options.csv_file});

  tuning::Found found = tuning::tune(topology, jobs, search, progress_line(topology.name));
  for (std::string& note : found.notes) note.insert(0, "left out ");
  print_notes(found.notes);
  const tuning::Table& table = found.table;
  if (options.output) replace_file(*options.output, tuning::table_text(table, *options.output));
  if (options.csv_file) replace_file(*options.csv_file, tuning::table_text(table, *options.csv_file));
  if (options.page_file) replace_file(*options.page_file, tuning_page(table));
  if (options.commands) return fmt::print("{}", tuning::gathering_script(table));
  print_ranges(table, format);
}

}  // namespace tutti::cli
