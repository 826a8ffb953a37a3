// The suite of what a communicator costs: the time to make it, and its GPU memory.
#include <fmt/core.h>

#include <algorithm>

#include "models/statistics.hpp"
#include "validation/suites/duel.hpp"

namespace tutti {
namespace {

constexpr int later_communicators = 3;

struct SetupCost {
  Cell::Run run;
  double mebibytes = 0;  ///< For each rank.
};

/// Makes a communicator, and each of `cells`' calls on it, since NCCL connects ranks only when a call needs them.
SetupCost cost_of(const Team& team, const CollectiveLibrary& library, const std::shared_ptr<BenchBuffers>& buffers,
                  std::span<const Cell> cells) {
  using Clock = std::chrono::steady_clock;
  const auto free_memory = [&] {
    team.wait_for_other_processes();
    const Bytes bytes = team.device(team.first_rank()).free_memory().value_or(0);
    team.wait_for_other_processes();
    return static_cast<double>(bytes);
  };
  const int blocks = block_cap(team);
  const double before = free_memory();
  const Clock::time_point start = Clock::now();
  const Contender contender(team, library, blocks, buffers);
  Cell::Run run{std::ranges::max(team.from_each_process<Seconds>(Clock::now() - start))};
  for (const Cell& cell : cells) {
    if (!peer_can_run(team, cell.call->collective)) continue;
    run.wrong += contender.measure(*cell.call, {.warm_up_calls = 0, .calls_per_batch = 1, .batches = 1}).wrong;
  }
  return {run, (before - free_memory()) / (1 << 20) / team.ranks_per_gpu()};
}

/// The median time. Only the last communicator makes calls, and gives the memory.
SetupCost later_cost_of(const Team& team, const CollectiveLibrary& library,
                        const std::shared_ptr<BenchBuffers>& buffers, std::span<const Cell> cells) {
  std::vector<Seconds> times;
  for (int i = 1; i < later_communicators; ++i) times.push_back(cost_of(team, library, buffers, {}).run.time);
  SetupCost cost = cost_of(team, library, buffers, cells);
  times.push_back(cost.run.time);
  cost.run.time = median_of(times);
  return cost;
}

}  // namespace

void run_setup_suite(Session& session) {
  const std::vector<Bytes> sizes = session.sizes({64 << 20});
  std::vector<Figure> figures;
  for (const int ranks : session.rank_counts()) {
    const Team& team = session.team(ranks);
    const auto buffers = std::make_shared<BenchBuffers>(team, std::ranges::max(sizes), 0);
    const auto cells = session.cells(ranks, session.collectives(), session.types(false), sizes, {false});
    const auto compare = [&](std::string_view variant, const auto& cost) {
      const SetupCost tutti = cost(team, session.own_library(), buffers, cells);
      const SetupCost peer = cost(team, session.peer_library(), buffers, cells);
      session.report(Cell{.ranks = ranks, .variant = variant, .tutti = tutti.run, .peer = peer.run});
      figures.push_back({fmt::format("set-up, {}, {} ranks", variant, ranks),
                         {{"tutti_ms", tutti.run.time.count() * 1e3},
                          {"peer_ms", peer.run.time.count() * 1e3},
                          {"share", tutti.run.time / peer.run.time}}});
      return std::pair(tutti.mebibytes, peer.mebibytes);
    };
    // The first also loads the kernels, whose memory belongs to no communicator. A launched team has made one already.
    if (figures.empty()) compare(session.plan().launch ? "warm_up" : "first", cost_of);
    const auto [tutti, peer] = compare("later", later_cost_of);
    if (!session.on_gpu()) continue;
    figures.push_back({fmt::format("GPU memory of a rank, {} ranks", ranks),
                       {{"tutti_MiB", tutti}, {"peer_MiB", peer}, {"share", tutti / peer}}});
  }
  for (const Figure& figure : figures) session.report(figure);
}

}  // namespace tutti
