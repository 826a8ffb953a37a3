#include "cli/plan/plan_command.hpp"

#include <algorithm>

#include "cli/flags.hpp"
#include "cli/plan/plan_options.hpp"
#include "cli/plan/plan_page_file.hpp"
#include "cli/plan/serving_document.hpp"
#include "cli/plan/serving_tables.hpp"
#include "cli/plan/training_command.hpp"
#include "models/llm/catalog.hpp"

namespace tutti::cli {
namespace {

ExitStatus run_plan(const PlanOptions& options) {
  const Format format = parse_format(options.format_name);
  serving::Request request = options.serving_request();  // First, so that a system in the model's place is named.
  const serving::Plan plan = serving::make_plan(std::move(request), options.systems(), options.libraries());
  const Json document = serving_document(plan);
  write_plan_page(options, document, serving_words(document));
  print_serving(format, document);
  const auto has_answer = [](const serving::SystemPlan& system) { return system.findings.best.has_value(); };
  return std::ranges::all_of(plan.systems, has_answer) ? fine : finding;
}

void add_plan_layout_options(CLI::App& command, PlanOptions& options) {
  add_count(command, "--gpus", options.gpus, 1, "The most GPUs in a deployment (72)");
  add_count(command, "--nodes", options.nodes, 1, "The most nodes instead")->excludes("--gpus");
  add_count(command, "--tp", options.pins.tp, 1, "Pin tensor parallelism");
  add_count(command, "--dp", options.pins.dp, 1, "Pin data-parallel attention");
  add_count(command, "--ep", options.pins.ep, 1, "Pin expert parallelism");
  add_count(command, "--pp", options.pins.pp, 1, "Pin pipeline stages");
  command.add_flag("--no-overlap", options.no_overlap, "Hide no communication behind other work");
}

void add_serving_options(CLI::App& command, PlanOptions& options) {
  const std::size_t first = command.get_options().size();
  command.add_option("--input,--isl", options.input, "Tokens in a prompt (8k)")->type_name("N");
  command.add_option("--output,--osl", options.output, "Tokens in an answer (1k)")->type_name("N");
  CLI::Option* speed =
      command.add_option("--tok-s-user", options.tokens_per_user, "The least tokens a second for each user (20)")
          ->type_name("N");
  command.add_option("--tpot", options.tpot, "Or the longest time per output token, as in 25ms")
      ->type_name("TIME")
      ->excludes(speed);
  command.add_option("--ttft", options.ttft, "The longest time to the first token, without queueing")
      ->type_name("TIME");
  command.add_option("--kv-precision", options.cache_precision,
                     "Of the KV cache: bf16, fp8 or fp4 (fp8 if the GPU has it)");
  CLI::Option* apart = command.add_flag("--disaggregated", options.disaggregated, "Only prefill and decode apart");
  command.add_flag("--aggregated", options.aggregated, "Only together")->excludes(apart);
  add_count(command, "--prefill-tp", options.prefill_pins.tp, 1, "Pin the tensor parallelism of prefill");
  add_count(command, "--prefill-dp", options.prefill_pins.dp, 1, "Its data-parallel attention");
  add_count(command, "--prefill-ep", options.prefill_pins.ep, 1, "Its expert parallelism");
  add_count(command, "--prefill-pp", options.prefill_pins.pp, 1, "Its pipeline stages");
  add_count(command, "--concurrency", options.concurrency, 1, "Pin the sequences in each engine that decodes");
  command
      .add_option("--chunk", options.chunk, "Pin the prompt tokens in a step (256 to 8k); more where the load needs it")
      ->type_name("N");
  add_count(command, "--draft-tokens", options.draft_tokens, 0, "Speculate on this many tokens in each step (0)");
  command.add_option("--acceptance", options.acceptance, "The chance that a draft token is accepted (80%)")
      ->type_name("PERCENT");
  const std::vector<CLI::Option*> all = command.get_options();
  for (std::size_t i = first; i < all.size(); ++i) all[i]->group("Serving");
}

}  // namespace

void add_served_options(CLI::App& command, serving::Subject& subject) {
  const std::string group = "For a CSV of serving, where its columns do not say";
  command.add_option("--model", subject.model, "As in tutti plan (" + subject.model + ")")->group(group);
  command.add_option("--input,--isl", subject.input, "Tokens in a prompt (8k)")->type_name("N")->group(group);
  command.add_option("--output,--osl", subject.output, "Tokens in an answer (1k)")->type_name("N")->group(group);
  command.add_option("--precision", subject.precision, "Of the weights (the GPU's narrowest)")->group(group);
}

Subcommand add_plan_command(CLI::App& app) {
  const auto options = std::make_shared<PlanOptions>();
  std::string names;
  for (const llm::Model& model : llm::built_in_models()) names += ", " + model.name;
  CLI::App* command = app.add_subcommand("plan", "Predict what a language model gets on each system");
  command->footer("Example: tutti plan kimi-k2.5 gb200-nvl72 hgx-b200 --tok-s-user 50");
  command->add_option("MODEL", options->model, "A Hugging Face config.json, or one of" + names.substr(1))->required();
  command->add_option("TOPOLOGY", options->topologies, "Presets or YAML files")->required();
  command->add_option("--precision,--dtype", options->precision,
                      "Of the weights: bf16, fp8, fp4, int4 or published (the GPU's narrowest)");
  add_plan_layout_options(*command, *options);
  command->add_option("--price", options->prices, "Dollars for a GPU-hour: one for all systems, or one for each")
      ->type_name("USD,...");
  command->add_option("--power", options->powers, "All-in power for a GPU, likewise, as in 2.1kW")
      ->type_name("POWER,...");
  add_set_option(*command, options->overrides);
  command->add_option("--library", options->library, "Whose collectives: nccl, rccl or tutti (the vendor's)");
  command->add_option("--moe-library", options->token_library,
                      "Whose dispatch and combine: deepep (default), trtllm or tutti");
  command->add_option("--format", options->format_name, "table (default), json or csv");
  command->add_option("--report,--html", options->page_file, "Write a page; only its frontiers if it ends in .svg")
      ->type_name("FILE.html");
  add_serving_options(*command, *options);
  return {command, [options, training = add_training_options(*command)] {
            expect_free_plan_page(*options);
            return training->wanted ? run_training_plan(*options, *training) : run_plan(*options);
          }};
}

}  // namespace tutti::cli
