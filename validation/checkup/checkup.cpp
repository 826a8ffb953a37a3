#include "validation/checkup/checkup.hpp"

#include "models/counted.hpp"
#include "models/error.hpp"
#include "models/import/detect.hpp"
#include "models/topology_file.hpp"
#include "validation/checkup/blame.hpp"
#include "validation/checkup/forecast.hpp"
#include "validation/checkup/host_differences.hpp"
#include "validation/checkup/machine_checks.hpp"
#include "validation/checkup/path_timer.hpp"
#include "validation/checkup/rounds.hpp"
#include "validation/checkup/survey.hpp"
#include "validation/checkup/wording.hpp"

namespace tutti::checkup {
namespace {

std::vector<Check> check_own_host(std::optional<BenchBackend> backend) {
  return checks_of(examine_machine(), backend ? std::optional(backend != BenchBackend::host) : std::nullopt);
}

/// All processes time, and the first predicts and judges.
class PathCheckup {
 public:
  PathCheckup(const Team& team, const Plan& plan, Report& report)
      : team_(team), plan_(plan), report_(report), rounds_(plan_rounds(report.sites)) {
    // Where the scheduler puts two ranks can halve the speed of the host's copies.
    standard_.tolerance = plan.tolerance.value_or(on_host() ? 0.6 : standard_.tolerance);
    report_.size = plan.size.value_or(on_host() ? 4 << 20 : 64 << 20);
    for (const std::vector<Pair>& round : rounds_) {
      for (const Pair& pair : round) report_.paths.push_back({pair, forecast_by_site(report_.sites, pair)});
    }
  }

  void run() {
    report_.job.push_back(coverage());
    team_.succeed_together([&] {
      if (leads()) report_.job.push_back(forecast());
    });
    PathTimer timer(team_, communicator_, report_.size);
    time_rounds(timer);
    settle_doubts(timer);
    if (leads()) judge();
  }

 private:
  [[nodiscard]] bool leads() const { return team_.first_rank() == 0; }
  [[nodiscard]] bool on_host() const { return team_.backend() == BenchBackend::host; }
  [[nodiscard]] bool has_threads() const { return team_.own_ranks() > 1; }

  [[nodiscard]] Check coverage() const {
    const std::size_t ranks = team_.ranks();
    Check check{"job", Status::ok,
                fmt::format("{} ranks on {}, {} backend; {} of {} exchanged {} in {}", ranks,
                            counted(report_.sites.hosts.size(), "host"),
                            backend_names.at(static_cast<std::size_t>(team_.backend())), report_.paths.size(),
                            counted(ranks * (ranks - 1) / 2, "pair"), format_size(report_.size),
                            counted(rounds_.size(), "round"))};
    if (ranks <= most_ranks_for_all_pairs) return check;
    check.status = Status::note;
    check.advice = fmt::format(
        "Past {} ranks, a sample crosses each rank's links several times. It may miss a fault of a single pair.",
        most_ranks_for_all_pairs);
    return check;
  }

  Check forecast() {
    const auto by_like_paths = [](const std::string& cause) {
      return Check{"prediction", Status::note, cause + ", so like paths are compared with each other"};
    };
    std::string name;
    std::string gap;
    try {
      Topology topology =
          plan_.topology
              ? load_topology(*plan_.topology, plan_.overrides)
              : topology_of(on_host() ? import::detect_host() : import::draft_topology(import::detect_node(), "here"),
                            plan_.overrides);
      name = plan_.topology.value_or(topology.name);
      if (topology.is_host() != on_host()) {
        throw InputError("{} is not of this backend; see tutti topo detect{}", name,
                         on_host() ? " --backend host" : "");
      }
      Forecaster forecaster(
          std::move(topology), report_.sites,
          {report_.size, communicator_.max_channels(), has_threads() && communicator_.allows_direct()});
      for (Path& path : report_.paths) path.forecast = forecaster.forecast(path.pair);
      gap = forecaster.gap();
    } catch (const InputError& error) {
      if (is_users_topology()) throw;
      return by_like_paths(error.what());
    }
    if (const std::string_view doubt = doubt_in_forecasts(); !doubt.empty()) {
      standard_.trusts_forecasts = false;
      gap += (gap.empty() ? "" : ", and ") + std::string(doubt);
    }
    return gap.empty() ? Check{"prediction", Status::ok, "from " + name} : by_like_paths(gap);
  }

  [[nodiscard]] bool is_users_topology() const { return plan_.topology || !plan_.overrides.empty(); }

  [[nodiscard]] std::string_view doubt_in_forecasts() const {
    if (on_host()) return is_users_topology() ? "" : "a host's costs are guesses without a calibrated --topology";
    return !has_threads() && team_.gpus() < team_.ranks() ? "processes that share a GPU take turns on it" : "";
  }

  void time_rounds(PathTimer& timer) {
    auto path = report_.paths.begin();
    for (std::size_t round = 0; round < rounds_.size(); ++round) {
      for (const auto& [timing, wrong] : timer.time(rounds_[round])) {
        path->in_round = timing;
        path++->wrong = wrong;
      }
      if (plan_.progress) plan_.progress("rounds", round + 1, rounds_.size());
    }
  }

  void settle_doubts(PathTimer& timer) {
    while (true) {
      std::vector<std::size_t> doubts = leads() ? paths_in_doubt(report_.paths, standard_) : std::vector<std::size_t>();
      doubts.resize(team_.from_each_process(doubts.size()).front());
      if (doubts.empty()) return;
      for (std::size_t turn = 0; turn < doubts.size(); ++turn) {
        Path& path = report_.paths[team_.from_each_process(doubts[turn]).front()];
        const auto [timing, wrong] = timer.time({&path.pair, 1}).front();
        path.alone.push_back(timing);
        path.wrong += wrong;
        if (plan_.progress) plan_.progress("pairs alone", turn + 1, doubts.size());
      }
    }
  }

  void judge() {
    std::vector<Path>& paths = report_.paths;
    for (Check& check : judge_paths(paths, report_.sites, report_.size, standard_))
      report_.job.push_back(std::move(check));
    report_.verdicts = verdicts_on(paths, standard_);
  }

  const Team& team_;
  const Plan& plan_;
  Report& report_;
  Standard standard_;
  std::vector<std::vector<Pair>> rounds_;
  TeamCommunicator communicator_{team_, CollectiveLibrary::own()};
};

}  // namespace

bool Report::has_problem() const {
  const auto any_in = [](const std::vector<Check>& checks) {
    return std::ranges::count(checks, Status::problem, &Check::status) > 0;
  };
  return any_in(job) || std::ranges::any_of(hosts, any_in, &HostChecks::checks);
}

Report check_host(const Plan& plan) {
  return {.hosts = {{own_host_name(), check_own_host(plan.backend)}}};
}

Report check_job(const Team& team, const Plan& plan) {
  Report report{.sites = locate_ranks(team)};
  report.hosts = gather_checks(team, report.sites, [&] { return check_own_host(plan.backend); });
  report.job = differences_between(report.hosts);
  if (team.ranks() == 1) {
    report.job.push_back({"job", Status::note, "one rank has no path to time"});
  } else {
    PathCheckup(team, plan, report).run();
  }
  return report;
}

}  // namespace tutti::checkup
