// The suite in which Tutti has half the peer's thread blocks, and what a matrix product gains from those left over.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/error.hpp"
#include "models/statistics.hpp"
#include "validation/suites/duel.hpp"
#include "validation/suites/matrix_product.hpp"
#include "validation/suites/summary.hpp"

namespace tutti {
namespace {

constexpr int products_in_batch = 16;
constexpr int most_calls_beside_products = 200;  // A stream's queue must hold them, or the products would start late.

struct Overlap {
  Microseconds product;  ///< For each.
  Microseconds all;      ///< Until the products and the calls are done.
  std::uint64_t wrong = 0;
};

Overlap overlap(const Team& team, const MatrixProduct& product, const Contender& contender, const Call& call,
                int calls) {
  using Clock = std::chrono::steady_clock;
  contender.buffers().load({call});
  std::vector<Seconds> times;
  const auto batch = [&](int rank) {
    for (int i = 0; i < calls; ++i) contender.call(rank, call);
    if (rank != 0) return;
    const Clock::time_point start = Clock::now();
    product.run(products_in_batch);
    times.emplace_back(Clock::now() - start);
  };
  const BenchMethod method{.warm_up_calls = 1, .calls_per_batch = 1, .batches = BenchMethod::usual_batches};
  const Seconds all = time_per_call(team, method, {batch});
  times.erase(times.begin(), times.end() - BenchMethod::usual_batches);
  return {median_of(times) / products_in_batch, all, calls == 0 ? 0 : contender.buffers().count_wrong()};
}

/// Both libraries make the same all-reduces: as many as take the peer alone as long as the products take alone.
std::vector<Figure> compare_overlaps(const Session& session, const Duel& duel, Bytes size) {
  const Team& team = duel.team();
  if (team.backend() != BenchBackend::cuda || session.plan().launch) {
    return {{"no matrix product: it needs CUDA, and ranks that are threads"}};
  }
  std::optional<MatrixProduct> product;
  try {
    product.emplace();
  } catch (const InputError& error) {
    return {{fmt::format("no matrix product: {}", error.what())}};
  }
  const Call call = Call{}.at_size(size, team.ranks());
  Cell cell = duel.measure({team.ranks(), call, size});
  const Overlap alone = overlap(team, *product, duel.tutti(), call, 0);
  const auto calls =
      static_cast<int>(std::clamp<double>(std::round(alone.all / cell.peer->time), 1, most_calls_beside_products));
  const Overlap tutti = overlap(team, *product, duel.tutti(), call, calls);
  const Overlap peer = overlap(team, *product, duel.peer(), call, calls);

  cell.variant = "with_product";
  cell.tutti = {tutti.all / calls, cell.tutti.wrong + tutti.wrong};
  cell.peer = {peer.all / calls, cell.peer->wrong + peer.wrong};
  session.report(cell);
  const auto figure = [&](const std::string& about, Microseconds Overlap::*time) {
    return Figure{about,
                  {{"alone_us", (alone.*time).count()},
                   {"tutti_us", (tutti.*time).count()},
                   {"peer_us", (peer.*time).count()},
                   {"ratio", peer.*time / tutti.*time}}};
  };
  return {figure(fmt::format("a bf16 product of order {} beside all-reduces", MatrixProduct::order), &Overlap::product),
          figure(fmt::format("{} products and {} all-reduces of {} at {} ranks", products_in_batch, calls,
                             format_size(size), team.ranks()),
                 &Overlap::all)};
}

}  // namespace

void run_blocks_suite(Session& session) {
  const std::vector<Bytes> sizes = session.sizes({largest_suite_size});
  const Bytes largest = std::ranges::max(sizes);
  std::vector<Cell> cells;
  std::vector<Figure> overlaps;
  for (const int ranks : session.rank_counts()) {
    const Duel duel(session, ranks, largest, {.half_blocks = true});
    for (Cell& cell : session.cells(ranks, session.collectives(), session.types(false), sizes, session.modes(false))) {
      cell.variant = "half_blocks";
      session.report(cells.emplace_back(duel.measure(cell)));
    }
    if (ranks == session.rank_counts().back()) overlaps = compare_overlaps(session, duel, largest);
  }
  report_ratios(session, cells);
  for (const Figure& figure : overlaps) session.report(figure);
}

}  // namespace tutti
