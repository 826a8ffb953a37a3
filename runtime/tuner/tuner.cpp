#include "runtime/tuner/tuner.hpp"

#include <dlfcn.h>

#include <set>
#include <utility>

#include "models/tuning/files.hpp"
#include "runtime/tuner/forced_choice.hpp"
#include "runtime/tuning_file_cache.hpp"

namespace tutti::tuner {
namespace {

/// The release of the library that holds `logger`, as in 23203, or 0 where it does not tell.
int release_of(Logger logger) {
  Dl_info caller{};
  if (dladdr(reinterpret_cast<void*>(logger), &caller) == 0) return 0;
  void* library = dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD);  // Null for the program itself.
  void* symbol = dlsym(library != nullptr ? library : RTLD_DEFAULT, "ncclGetVersion");
  int release = 0;
  if (Dl_info owner{}; symbol != nullptr && dladdr(symbol, &owner) != 0 && owner.dli_fbase == caller.dli_fbase) {
    reinterpret_cast<int (*)(int*)>(symbol)(&release);
  }
  if (library != nullptr) dlclose(library);
  return release;
}

/// From 2.29, NCCL asks about a group of broadcasts from several roots as if it were an all_gather, and then runs as
/// many channels as it is told to, though they may not exist. 2.32.3 is the first release known to cut the count.
bool trusts_all_gather_channels(Logger logger, int abi_version) {
  if (abi_version < 5) return false;
  const int release = release_of(logger);
  return release == 0 || (release >= 22900 && release < 23203);
}

tuning::Table read_without_curves(const std::string& path) {
  tuning::Table table = tuning::read_table(path).table;
  for (tuning::TunedJob& job : table.jobs) {
    for (tuning::Section& section : job.sections) section.curves.clear();
  }
  return table;
}

bool is_tuned(int collective) {
  return collective >= 0 && collective < std::ssize(tuning::nccl_collectives);
}

}  // namespace

float* Costs::of(const Choice& choice) const {
  if (choice.is_none() || choice.algorithm >= algorithms || choice.protocol >= protocols) return nullptr;
  float* time = times + choice.algorithm * protocols + choice.protocol;
  return *time >= 0 ? time : nullptr;
}

bool Costs::is_empty() const {
  return times == nullptr || algorithms <= 0 || protocols <= 0 ||
         std::none_of(times, times + algorithms * protocols, [](float time) { return time >= 0; });
}

Tuner::Tuner(const Job& job, Logger logger, int abi_version)
    : job_(job), logger_(logger), trusts_all_gather_channels_(trusts_all_gather_channels(logger, abi_version)) {
  try {
    load_rules();
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

void Tuner::load_rules() {
  const auto file = cached_tuning_file<read_without_curves>();
  if (!file) return log(info_level, "TUNER/Tutti: %s", "TUTTI_TUNING_FILE is not set, so there is no table");
  try {
    rules_ = Rules(file->table, job_);
  } catch (const InputError& cause) {
    throw InputError("TUTTI_TUNING_FILE: {}: {}", file->path, cause.what());
  }
  log(info_level, "TUNER/Tutti: %s",
      fmt::format("table {}, digest {:016x}, has {} ranges for {}", file->path, file->table.digest(), rules_.count(),
                  tuning::Shape{job_.ranks, job_.nodes, job_.nodes}.text())
          .c_str());
}

void Tuner::warn(const std::string& problem) const {
  static std::mutex mutex;
  static std::set<std::string> told;  // A process may have hundreds of communicators.
  const std::lock_guard lock(mutex);
  if (told.insert(problem).second) log(warn_level, "TUNER/Tutti: %s. NCCL chooses alone.", problem.c_str());
}

void Tuner::choose(int collective, Bytes size, const Costs& costs, int& channels) {
  // NCCL also asks where it weighs only kernels that are outside the costs, such as those for symmetric memory.
  if (!is_tuned(collective) || costs.is_empty()) return;
  const std::optional<Choice> forced = forced_choice();
  if (!forced) return remember(collective, apply_rule(collective, size, costs, channels));

  float* cost = costs.of(*forced);
  report_forced_choice(cost != nullptr || forced->is_none());
  if (cost == nullptr) return;
  *cost = 0;
  if (forced->channels > 0 && !trusts_channels(*forced)) channels = forced->channels;
}

Choice Tuner::apply_rule(std::size_t collective, Bytes size, const Costs& costs, int& channels) const {
  const Rule* rule = rules_.find(collective, size);
  if (rule == nullptr) return {};
  const auto report = [&](const char* outcome) {
    log(info_level, "TUNER/Tutti: %zu bytes, %s%s", std::size_t{size}, rule->text.c_str(), outcome);
  };
  float* cost = costs.of(rule->choice);
  if (cost == nullptr) {
    report(" (skipped: NCCL does not offer it for this call)");
    return {};
  }
  *cost = 0;
  const bool may_be_broadcasts =
      trusts_all_gather_channels_ && tuning::nccl_collectives[collective] == Collective::all_gather;
  const bool withholds = rule->choice.channels > 0 && (may_be_broadcasts || trusts_channels(rule->choice));
  if (rule->choice.channels > 0 && !withholds) channels = rule->choice.channels;
  report(withholds ? " (channels left to NCCL, which would not check their number)" : "");
  return rule->choice;
}

bool Tuner::trusts_channels(const Choice& choice) const {
  return choice.algorithm_name().starts_with("collnet") || (choice.algorithm_name() == "nvls" && job_.nodes > 1);
}

void Tuner::remember(std::size_t collective, const Choice& choice) {
  if (std::exchange(group_is_complete_, false)) group_ = {};
  std::optional<Choice>& known = group_[collective];
  const auto key = [](const Choice& of) { return std::tuple(of.algorithm, of.protocol, of.chunk); };
  known = !known || key(*known) == key(choice) ? choice : Choice{};
}

void Tuner::size_chunk(int collective, int algorithm, int protocol, std::size_t& chunk) {
  group_is_complete_ = true;
  if (!is_tuned(collective)) return;
  const Choice choice = forced_choice().value_or(group_[collective].value_or(Choice{}));
  if (choice.chunk == 0 || choice.algorithm != algorithm || choice.protocol != protocol) return;
  // NCCL cuts a chunk to the buffers of rings and trees. Those of NVLS are smaller, and it does not check them.
  const bool may_grow = choice.algorithm_name() == "ring" || choice.algorithm_name() == "tree";
  chunk = may_grow ? choice.chunk : std::min<std::size_t>(chunk, choice.chunk);
}

}  // namespace tutti::tuner
