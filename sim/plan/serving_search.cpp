#include "sim/plan/serving_search.hpp"

#include <algorithm>
#include <cmath>

#include "models/counted.hpp"
#include "models/error.hpp"
#include "sim/plan/serving_layouts.hpp"

namespace tutti::serving {
namespace {

constexpr int most_sequences = 2048;  // Of an attention group, unless pinned.
constexpr double batch_growth = 1.04;
constexpr int least_chunk = 256;
constexpr int largest_engine = 4096;
/// Prefill is bound by arithmetic, so an engine much wider than it must be only communicates more.
constexpr int widest_prefill_factor = 4;

/// The least is the best: the most tokens, and then the earliest first one.
auto demerit_of(const OperatingPoint& point) {
  return std::pair(-point.tokens_per_gpu, point.ttft);
}

void keep_better(std::optional<OperatingPoint>& kept, const OperatingPoint& point) {
  if (!kept || demerit_of(point) < demerit_of(*kept)) kept = point;
}

std::vector<OperatingPoint> frontier_of(std::vector<OperatingPoint> points) {
  std::ranges::stable_sort(points, {},
                           [](const OperatingPoint& point) { return std::pair(point.tpot(), demerit_of(point)); });
  std::vector<OperatingPoint> frontier;
  for (const OperatingPoint& point : points) {
    if (frontier.empty() || point.tokens_per_gpu > frontier.back().tokens_per_gpu) frontier.push_back(point);
  }
  return frontier;
}

class Search {
 public:
  Search(const Request& request, const plan::Roofline& roofline, Interconnect& fabric)
      : request_(request),
        roofline_(roofline),
        fabric_(fabric),
        gpus_(topology().largest_job_within(request.gpus)),
        is_apart_(request.disaggregated == true || request.prefill.any()) {}

  Findings run() {
    const std::vector<Layout> layouts = allowed(request_.decode, is_apart_ ? gpus_ - 1 : gpus_);
    std::vector<Site> sites;
    if (request_.disaggregated != false && gpus_ > 1) {
      const int domain = topology().gpus_per_domain();
      if (domain > 1 && domain < gpus_) sites.push_back(site_of(domain));
      sites.push_back(site_of(gpus_));
    }
    for (const Layout& layout : layouts) {
      if (!is_apart_) {
        for (const Engine& engine : tunings_of(layout)) try_together(engine);
      }
      for (const Site& site : sites) try_apart(engine_of(layout), site);
    }
    if (!findings_.earliest) findings_.shortfall = shortfall_of(layouts);
    findings_.frontier = frontier_of(std::move(points_));
    return std::move(findings_);
  }

 private:
  /// Where two pools may lie: in one NVLink domain, or on all the GPUs that are allowed.
  struct Site {
    int gpus = 0;
    CacheRoute route;
    std::vector<Prefill> prefills = {};
  };

  [[nodiscard]] const Topology& topology() const { return fabric_.topology(); }
  [[nodiscard]] Engine engine_of(const Layout& layout) const { return {request_, roofline_, fabric_, layout}; }

  /// With the usual chunk first. Smaller ones disturb decoding less, and end a short prompt sooner.
  [[nodiscard]] std::vector<Engine> tunings_of(const Layout& layout) const {
    std::vector<Engine> engines = {engine_of(layout)};
    while (request_.tunes_chunk && engines.back().chunk() / 2 >= least_chunk)
      engines.push_back(engines.back().with_chunk(engines.back().chunk() / 2));
    return engines;
  }

  [[nodiscard]] double least_sequences(const Layout& layout) const {
    return request_.batch ? std::ceil(1.0 * *request_.batch / (layout.dp * layout.pp)) : 1;
  }

  [[nodiscard]] MemoryUse least_memory(const Layout& layout) const {
    const Engine engine = engine_of(layout);
    return engine.memory(least_sequences(layout), is_apart_ ? 0 : chunk_beside(engine, least_sequences(layout)));
  }

  [[nodiscard]] bool fits(const Layout& layout) const {
    return least_memory(layout).total() <= roofline_.gpu().usable_bytes();
  }

  [[nodiscard]] std::vector<Layout> candidates(const Pins& pins, int gpus) const {
    std::vector<Layout> layouts =
        layouts_of(request_.model, topology(), pins, gpus, [&](const Layout& layout) { return fits(layout); });
    const auto is_out_of_reach = [&](const Layout& layout) {
      return layout.dp > 1 && layout.ep > fabric_.widest_exchange();
    };
    if (!std::ranges::all_of(layouts, is_out_of_reach))
      std::erase_if(layouts, is_out_of_reach);  // Or the library says why not.
    return layouts;
  }

  [[nodiscard]] std::vector<Layout> allowed(const Pins& pins, int gpus) const {
    std::vector<Layout> layouts = candidates(pins, gpus);
    if (!layouts.empty()) return layouts;
    throw InputError(
        "no such layout lies within {} of {}: an engine has tp x dp x pp GPUs, ep is tp x dp (or 1 if dp is 1){}",
        counted(gpus_, "GPU"), topology().name, is_apart_ ? ", and prefill needs an engine of its own" : "");
  }

  [[nodiscard]] Site site_of(int gpus) const {
    Site site{gpus, {fabric_, gpus}};
    const Traffic& traffic = request_.traffic;
    int smallest = 0;
    for (const Layout& layout : allowed(request_.prefill, gpus_ - 1)) {
      const Engine engine = engine_of(layout);
      if (layout.gpus() >= gpus || !engine.fits(std::ceil(1.0 * traffic.chunk / traffic.input), traffic.chunk))
        continue;
      if (smallest == 0) smallest = layout.gpus();
      if (!request_.ttft && layout.gpus() > std::max(widest_prefill_factor * smallest, topology().gpus_per_node)) break;
      for (const Engine& tuned : tunings_of(layout)) {
        site.prefills.push_back(prefill_alone(tuned, site.route));
        if (!request_.ttft) break;
      }
    }
    return site;
  }

  /// Ends with the most that fit.
  [[nodiscard]] std::vector<double> batches(const Layout& layout, const std::function<bool(double)>& has_room) const {
    std::vector<double> sizes;
    int next = static_cast<int>(least_sequences(layout));
    for (const int most = request_.batch ? next : most_sequences; next <= most && has_room(next);) {
      sizes.push_back(next);
      next = std::max(next + 1, static_cast<int>(next * batch_growth));
      while (next > sizes.back() + 1 && !has_room(next)) --next;
    }
    return sizes;
  }

  void try_together(const Engine& engine) {
    const auto has_room = [&](double sequences) { return engine.fits(sequences, chunk_beside(engine, sequences)); };
    for (const double sequences : batches(engine.layout(), has_room)) {
      const OperatingPoint point = serve_together(engine, sequences);
      const bool is_untuned = engine.chunk() == request_.traffic.chunk && engine.layout().dp == 1;
      const bool is_smallest = !findings_.simplest || findings_.simplest->layout == point.layout;  // They come by size.
      if (record(point) && is_untuned && is_smallest) keep_better(findings_.simplest, point);
      if (point.tpot() > slowest_of_use()) break;
    }
  }

  void try_apart(const Engine& engine, const Site& site) {
    const auto leaves_room = [&](const Prefill& prefill) {
      return prefill.layout.gpus() + engine.layout().gpus() <= site.gpus;
    };
    if (std::ranges::none_of(site.prefills, leaves_room)) return;
    for (const double sequences : batches(engine.layout(), [&](double count) { return engine.fits(count, 0); })) {
      const OperatingPoint decode = decode_alone(engine, sequences, site.route);
      std::optional<OperatingPoint> best;
      for (const Prefill& prefill : site.prefills) {
        if (!leaves_room(prefill)) continue;
        const OperatingPoint point = match_rates(prefill, decode, site.gpus, request_.traffic);
        note_start(point);
        if (starts_in_time(point)) keep_better(best, point);
      }
      if (best) record(*best);
      if (decode.tpot() > slowest_of_use()) break;
    }
  }

  /// Larger batches than give a user this are of no use, and slow to simulate.
  [[nodiscard]] Seconds slowest_of_use() const { return std::max(Seconds(0.2), request_.tpot.value_or(Seconds{})); }
  [[nodiscard]] bool starts_in_time(const OperatingPoint& point) const {
    return !request_.ttft || point.ttft <= *request_.ttft;
  }

  void note_start(const OperatingPoint& point) {
    if (!findings_.earliest || point.ttft < findings_.earliest->ttft) findings_.earliest = point;
  }

  /// Returns whether it meets the targets.
  bool record(const OperatingPoint& point) {
    note_start(point);
    if (!starts_in_time(point)) return false;
    points_.push_back(point);
    if (request_.tpot && point.tpot() > *request_.tpot) return false;
    keep_better(findings_.best, point);
    keep_better(point.prefill ? findings_.apart : findings_.together, point);
    if (point.layout.ep > topology().gpus_per_domain()) keep_better(findings_.across, point);
    return true;
  }

  [[nodiscard]] Shortfall shortfall_of(std::vector<Layout> layouts) const {
    if (is_apart_ && layouts.front().gpus() <= gpus_ / 2) {  // Prefill needs the other half.
      std::erase_if(layouts, [&](const Layout& layout) { return layout.gpus() > gpus_ / 2; });
    }
    const Layout closest =
        std::ranges::min(layouts, {}, [&](const Layout& layout) { return least_memory(layout).total(); });
    Shortfall shortfall{closest, least_memory(closest), roofline_.gpu().usable_bytes()};
    for (const Layout& layout : candidates({}, topology().largest_job_within(largest_engine))) {
      if (!fits(layout)) continue;
      shortfall.smallest_that_fits = layout;
      shortfall.gpus_needed = layout.gpus() * (is_apart_ ? 2 : 1);
      break;
    }
    if (shortfall.needed.total() > shortfall.available) return shortfall;
    throw InputError(
        "{} fits on {}, but no engine for prefill fits beside it within {}; raise --gpus, or widen that engine",
        closest.name(), topology().name, counted(gpus_, "GPU"));
  }

  const Request& request_;
  const plan::Roofline& roofline_;
  Interconnect& fabric_;
  int gpus_;
  bool is_apart_;
  std::vector<OperatingPoint> points_;
  Findings findings_;
};

}  // namespace

const OperatingPoint* Findings::best_at(double tokens_per_user) const {
  const auto slower = std::ranges::find_if(
      frontier, [&](const OperatingPoint& point) { return point.tokens_per_user() < tokens_per_user; });
  return slower == frontier.begin() ? nullptr : &*std::prev(slower);
}

Findings search(const Request& request, const plan::Roofline& roofline, Interconnect& fabric) {
  return Search(request, roofline, fabric).run();
}

}  // namespace tutti::serving
