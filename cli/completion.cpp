#include "cli/completion.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <array>
#include <cstdlib>

#include "algorithms/registry.hpp"
#include "algorithms/token_schedule.hpp"
#include "models/llm/catalog.hpp"
#include "models/names.hpp"
#include "models/routing.hpp"
#include "models/topology_file.hpp"

namespace tutti::cli {
namespace {

using Completions = std::vector<std::string>;

void print_hook(const std::string& shell) {
  constexpr std::array<std::string_view, 3> shells = {"bash", "zsh", "fish"};
  const std::string_view name = shells.at(find_name("shell", shell, shells));
  if (name == "zsh") fmt::print("autoload -U bashcompinit && bashcompinit\n");
  fmt::print("{}\n", name == "fish" ? "complete -c tutti -a '(env COMP_LINE=(commandline -cp) tutti completion)'"
                                    : "complete -o default -C 'tutti completion --' tutti");
}

template <class Kind>
void add_names(Completions& words) {
  for (const Kind kind : every<Kind>()) words.emplace_back(name_of(kind));
}

/// Nothing leaves it to the shell, which offers files.
Completions values_of(const std::string& option) {
  Completions words;
  if (option == "--format") return {"table", "json", "csv"};
  if (option == "--backend") return {"host", "cuda", "hip"};
  if (option == "--collective") {
    add_names<Collective>(words);
    add_names<TokenPhase>(words);
  }
  if (option == "--dtype") add_names<DataType>(words);
  if (option == "--op") add_names<ReduceOp>(words);
  if (option == "--proto") add_names<Protocol>(words);
  if (option == "--library") add_names<Library>(words);
  if (option == "--routing") add_names<RoutingKind>(words);
  if (option == "--algo") {
    for (const Algorithm& algorithm : all_algorithms()) words.emplace_back(algorithm.name);
    for (const TokenAlgorithm& algorithm : token_algorithms()) words.emplace_back(algorithm.name);
  }
  if (option == "--set") {
    for (const std::string& path : known_paths()) words.push_back(path);
  }
  if (option == "--topology" || option == "TOPOLOGY") {
    for (const std::string_view preset : preset_names()) words.emplace_back(preset);
  }
  if (option == "MODEL" || option == "--model") {
    for (const llm::Model& model : llm::built_in_models()) words.push_back(model.name);
  }
  return words;
}

/// What may follow the words `before`, where the next begins as `word`.
Completions completions_of(const CLI::App& app, const std::vector<std::string>& before, const std::string& word) {
  const CLI::App* command = &app;
  const CLI::Option* awaits_value = nullptr;
  std::size_t operands = 0;
  for (const std::string& earlier : before) {
    if (std::exchange(awaits_value, nullptr) != nullptr) continue;
    const auto named = command->get_subcommands([&](const CLI::App* each) { return each->get_name() == earlier; });
    if (!named.empty()) {
      command = named.front();
    } else if (!earlier.starts_with('-')) {
      ++operands;
    } else if (const CLI::Option* option = command->get_option_no_throw(earlier)) {
      if (option->get_expected_max() > 0) awaits_value = option;
    }
  }
  if (awaits_value != nullptr) return values_of(awaits_value->get_name());

  Completions words;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
    }
    return words;
  }
  for (const CLI::App* each : command->get_subcommands({})) words.push_back(each->get_name());
  const auto places = command->get_options([](const CLI::Option* option) { return option->get_positional(); });
  return places.empty() ? words : values_of(places[std::min(operands, places.size() - 1)]->get_name());
}

void print_completions(const CLI::App& app, std::string line) {
  if (const char* point = std::getenv("COMP_POINT")) line = line.substr(0, std::strtoul(point, nullptr, 10));
  std::vector<std::string> words;
  boost::split(words, line, boost::is_space());
  const std::string word = words.back();
  words.pop_back();
  std::erase(words, "");
  if (words.empty()) return;
  words.erase(words.begin());
  for (const std::string& completion : completions_of(app, words, word)) {
    if (completion.starts_with(word)) fmt::print("{}\n", completion);
  }
}

}  // namespace

void add_completion_command(CLI::App& app) {
  CLI::App* command = app.add_subcommand("completion", "Print what makes a shell complete tutti's commands");
  command->footer("Example: source <(tutti completion bash)");
  const auto words = std::make_shared<std::vector<std::string>>();
  command->add_option("SHELL", *words, "bash (default), zsh or fish");
  command->callback([&app, words] {
    const char* line = std::getenv("COMP_LINE");
    // Shells load the hook while they complete, so only a call without a shell's name asks for words.
    const bool names_a_shell = words->size() == 1;
    line != nullptr && !names_a_shell ? print_completions(app, line)
                                      : print_hook(words->empty() ? "bash" : words->front());
  });
}

}  // namespace tutti::cli
