#include "cli/plan/training_command.hpp"

#include <algorithm>
#include <array>

#include "cli/flags.hpp"
#include "cli/plan/plan_page_file.hpp"
#include "cli/plan/training_document.hpp"
#include "cli/plan/training_tables.hpp"
#include "models/error.hpp"
#include "models/llm/catalog.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

void add_parsed(CLI::App& command, const std::string& name, const char* type, const char* help,
                const std::function<void(const std::string&)>& take) {
  const auto parse = [name, take](const std::string& text) {
    try {
      take(text);
    } catch (const InputError& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  command.add_option_function<std::string>(name, parse, help)->type_name(type);
}

Bytes parse_bucket(std::string_view text) {
  const Bytes bucket = parse_size(text);
  if (bucket < 1024) throw InputError("'{}' is less than 1K", text);
  return bucket;
}

std::optional<bool> parse_recomputation(std::string_view text) {
  constexpr std::array<std::string_view, 3> names = {"none", "full", "auto"};
  const std::size_t index = find_name("recomputation", text, names);
  return names.at(index) == "auto" ? std::nullopt : std::optional(names.at(index) == "full");
}

}  // namespace

std::shared_ptr<const TrainingOptions> add_training_options(CLI::App& command) {
  const auto options = std::make_shared<TrainingOptions>();
  plan::TrainingQuestion& question = options->question;
  const std::vector<CLI::Option*> before = command.get_options();
  CLI::Option* train =
      command.add_flag("--train", options->wanted, "Plan training, in bf16 on up to 1024 GPUs by default");
  add_parsed(command, "--sequence", "N", "Tokens in a sequence (4k)",
             [&](const std::string& text) { question.work.sequence = serving::parse_length(text); });
  add_count(command, "--global-batch", question.work.global_batch, 1, "Sequences in a step (2048)");
  add_parsed(command, "--step-time", "TIME", "The longest step, as in 10s",
             [&](const std::string& text) { question.target = parse_long_duration(text); });
  add_parsed(command, "--sharding", "KIND", "Pin the data parallelism: ddp, zero1, fsdp or hsdp",
             [&](const std::string& text) { question.pins.sharding = plan::parse_sharding(text); });
  add_count(command, "--micro-batch", question.pins.micro_batch, 1, "Pin the sequences in a micro-batch");
  add_count(command, "--interleave", question.pins.interleave, 1, "Pin the runs of layers on a pipeline stage");
  add_parsed(command, "--recompute", "KIND", "Activations: none, full or auto (as few layers as memory allows)",
             [&](const std::string& text) { question.pins.recompute = parse_recomputation(text); });
  add_parsed(command, "--bucket", "SIZE", "Gradients that are reduced at once (256M)",
             [&](const std::string& text) { question.work.bucket = parse_bucket(text); });
  for (CLI::Option* option : command.get_options()) {
    if (option->get_group() == "Serving") option->excludes(train);
    if (std::ranges::count(before, option) > 0) continue;
    option->group("Training");
    if (option != train) option->needs(train);
  }
  return options;
}

ExitStatus run_training_plan(const PlanOptions& shared, const TrainingOptions& options) {
  const Format format = parse_format(shared.format_name);
  plan::TrainingQuestion question = options.question;
  question.gpus = shared.most_gpus().value_or(question.gpus);
  question.pins.tp = shared.pins.tp;
  question.pins.dp = shared.pins.dp;
  question.pins.pp = shared.pins.pp;
  question.pins.ep = shared.pins.ep;
  question.overlap = !shared.no_overlap;
  if (shared.precision) question.precision = llm::parse_precision(*shared.precision);
  const plan::TrainingPlan plan =
      plan::plan_training(llm::load_model(shared.model), question, shared.systems(), shared.libraries());
  const Json document = training_document(plan);
  write_plan_page(shared, document, training_words(document));
  print_training(format, document);
  const auto has_answer = [](const plan::TrainedSystem& system) { return system.findings.best.has_value(); };
  return std::ranges::all_of(plan.systems, has_answer) ? fine : finding;
}

}  // namespace tutti::cli
