#include "validation/tuning/on_hardware.hpp"

#include <cmath>
#include <cstdlib>
#include <set>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/tuning/site.hpp"
#include "validation/tuning/judgement.hpp"
#include "validation/tuning/shapes.hpp"
#include "validation/tuning/way_timer.hpp"

namespace tutti::tuning {
namespace {

// Factors of the best time at a size.
constexpr double close = 1.08;
constexpr double far_behind = 1.4;

/// One section's sizes, from the smallest up.
class Examiner {
 public:
  Examiner(WayTimer& timer, const Examination& examination, Evidence& evidence, std::vector<Recipe> outsiders)
      : timer_(timer), examination_(examination), evidence_(evidence) {
    for (Recipe& recipe : outsiders) rests_[std::move(recipe)] = 0;
  }

  void examine(const Call& call) {
    const Bytes size = call.size(evidence_.shape.ranks);
    std::vector<Way> ways = ways_at(evidence_, size, examination_.scope.rivals);
    for (auto& [recipe, rest] : rests_) {
      if (rest-- <= 0 && std::ranges::count(ways, recipe) == 0) ways.emplace_back(recipe);
    }
    usual_ = timer_.usual_for(call);
    run(call, ways);
    rest_outsiders(size, ways);
    if (evidence_.find(size, ways.front()) == nullptr) refused_.insert(ways.front());
    // Ways take turns, so that a slow spell of the machine falls on all of them.
    for (int round = 1; round < 3 * examination_.repeats; ++round) {
      const auto verdict = judge_size(evidence_, size, evidence_.noise(), examination_.tolerance);
      if (!verdict || (round >= examination_.repeats && !is_in_doubt(*verdict))) break;
      run(call, contenders(*verdict));
    }
  }

  /// The table's ways that the library would not run.
  [[nodiscard]] const std::set<Way>& refused() const { return refused_; }

 private:
  void run(const Call& call, const std::vector<Way>& ways) {
    std::map<Way, std::optional<Seconds>> times;
    for (const Way& way : ways) {
      const auto [entry, is_new] = times.try_emplace(way ? way : usual_);
      std::optional<Seconds>& time = entry->second;
      if (is_new) time = timer_.time(call, entry->first);
    }
    if (times.contains(usual_)) times[Way()] = times[usual_];
    for (const auto& [way, time] : times) {
      if (time) evidence_.sizes[call.size(evidence_.shape.ranks)][way].times.push_back(*time);
    }
  }

  /// A way that is far behind sits out more sizes the further it is.
  void rest_outsiders(Bytes size, const std::vector<Way>& ways) {
    Seconds best = Seconds::max();
    for (const auto& [way, runs] : evidence_.sizes[size]) best = std::min(best, runs.median());
    for (const Way& way : ways) {
      if (!way || !rests_.contains(*way)) continue;
      const Runs* runs = evidence_.find(size, way);
      const double behind = runs == nullptr ? 0 : std::log(runs->median() / best) / std::log(far_behind);
      rests_[*way] = runs == nullptr ? INT32_MAX : std::min(2 * static_cast<int>(behind), 4);
    }
  }

  /// Any regret past the tolerance gets runs enough to stand on its own.
  [[nodiscard]] bool is_in_doubt(const SizeVerdict& verdict) const {
    constexpr std::size_t enough = 5;
    const std::size_t runs = evidence_.find(verdict.size, verdict.best)->times.size();
    return verdict.is_past_tolerance &&
           (!verdict.is_miss || runs < std::min<std::size_t>(enough, examination_.repeats + 2));
  }

  [[nodiscard]] std::vector<Way> contenders(const SizeVerdict& verdict) const {
    constexpr std::size_t most_rivals = 3;
    std::vector<std::pair<Seconds, Way>> rivals;
    for (const auto& [way, runs] : evidence_.sizes.at(verdict.size)) {
      if (way != verdict.chosen && runs.median() < close * verdict.best_time) rivals.emplace_back(runs.median(), way);
    }
    std::ranges::sort(rivals);
    std::vector<Way> ways = {verdict.chosen};
    for (const auto& rival : std::span(rivals).first(std::min(rivals.size(), most_rivals)))
      ways.push_back(rival.second);
    return ways;
  }

  WayTimer& timer_;
  const Examination& examination_;
  Evidence& evidence_;
  std::map<Recipe, int> rests_;  // The sizes that each outsider has yet to sit out.
  Way usual_;
  std::set<Way> refused_;
};

Shape shape_for(const Team& team, const Table& table, std::vector<std::string>& notes) {
  const bool on_host = team.backend() == BenchBackend::host;
  std::set<std::string> remarks;
  const Shape shape = shape_of_run(table, team.ranks(), team.nodes(), remarks);
  notes.insert(notes.end(), remarks.begin(), remarks.end());
  const Site site{
      shape, {on_host ? "host" : team.device(team.first_rank()).name()}, team.gpus(), team.gpus() / team.nodes(), 1};
  if (const std::string difference = site.difference_from(table.system); !difference.empty()) {
    throw InputError("the table is for another fabric: {}", difference);
  }
  if (on_host && table.library != Library::tutti) {
    throw InputError("a table for {} is checked on GPUs, or with --results or --topology", name_of(table.library));
  }
  if (std::ranges::none_of(table.jobs, [&](const TunedJob& tuned) { return tuned.shape.admits(shape); }))
    throw InputError("the table has no job of {}", shape.text());
  if (table.root >= shape.ranks)
    throw InputError("the table's root, {}, is not one of {} ranks", table.root, shape.ranks);
  return shape;
}

std::vector<int> channel_counts(const Team& team, Library library, int most) {
  if (team.backend() == BenchBackend::host) return {1};
  const int own = library == Library::tutti ? most : 0;
  const std::set<int> counts = {own, std::max(1, most / 2), std::max(1, most / 4)};
  return {counts.begin(), counts.end()};
}

}  // namespace

void prepare_environment_for(const Table& table) {
  unsetenv("TUTTI_TUNING_FILE");  // Or it would be the default.
  if (table.library == Library::tutti && table.basis != Basis::unknown && !table.direct)
    setenv("NCCL_P2P_DIRECT_DISABLE", "1", 1);
}

std::vector<Evidence> time_on(const Team& team, const Table& table, const Examination& examination,
                              std::vector<std::string>& notes, const Progress& progress) {
  const Scope& scope = examination.scope;
  const Bytes last = scope.last.value_or(team.backend() == BenchBackend::host ? 32 << 20 : 256 << 20);
  const bool is_own = table.library == Library::tutti;
  Shape shape;
  team.succeed_together([&] { shape = shape_for(team, table, notes); });
  WayTimer timer(team, last, examination.method, is_own ? std::nullopt : std::optional(examination.vendor_path));
  if (is_own && table.direct && !timer.is_direct()) {
    notes.emplace_back("the table is for direct calls, but these ranks stage theirs; tune with --staged");
  }

  std::vector<Evidence> found;
  for (const Collective collective : scope.collectives_in(table, shape)) {
    Evidence& evidence = found.emplace_back(Evidence{shape, team.gpus(), table.section_for(shape, collective)});
    std::vector<Recipe> outsiders;
    if (examination.wide || evidence.section.curves.empty())
      outsiders = every_recipe(table.library, collective, channel_counts(team, table.library, timer.most_channels()));
    Examiner examiner(timer, examination, evidence, std::move(outsiders));
    const Call call = table.call_of(collective);
    const std::vector<Bytes> sizes = probe_sizes(evidence, call, scope.first, last, examination.wide);
    const std::string things = fmt::format("sizes of {} with {}", name_of(collective), shape.text());
    for (std::size_t done = 0; done < sizes.size();) {
      examiner.examine(call.at_size(sizes[done], shape.ranks));
      if (++done; progress) progress(things, done, sizes.size());
    }
    for (const Way& way : examiner.refused()) {
      notes.push_back(fmt::format("{} cannot run {} with {}, so the library chooses by itself in its range",
                                  text_of(way), name_of(collective), shape.text()));
    }
  }
  return found;
}

}  // namespace tutti::tuning
