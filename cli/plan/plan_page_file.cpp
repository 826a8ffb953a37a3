#include "cli/plan/plan_page_file.hpp"

#include "cli/inputs.hpp"
#include "models/llm/catalog.hpp"
#include "models/text_file.hpp"

namespace tutti::cli {

void expect_free_plan_page(const PlanOptions& options) {
  if (!options.page_file) return;
  std::set<std::string> inputs = {llm::file_of_model(options.model)};
  for (const std::string& topology : options.topologies) inputs.merge(inputs_of(topology, options.overrides));
  expect_free_outputs(inputs, {options.page_file});
}

void write_plan_page(const PlanOptions& options, const Json& document, const PlanWords& words) {
  if (!options.page_file) return;
  if (options.page_file->ends_with(".svg")) return replace_file(*options.page_file, frontier_picture(document));
  std::vector<Fabric> fabrics;
  for (const plan::System& system : options.systems()) {
    const int gpus = system.topology.largest_job_within(document.at("workload").at("max_gpus").get<int>());
    fabrics.emplace_back(system.topology, place(system.topology, {.gpus = gpus}));
  }
  replace_file(*options.page_file, plan_page(document, words, fabrics, options.libraries().collectives));
}

}  // namespace tutti::cli
