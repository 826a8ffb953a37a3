#include "sim/plan/training_search.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "models/error.hpp"
#include "models/placement.hpp"

namespace tutti::plan {
namespace {

constexpr int most_tensor_ways = 16;
constexpr int most_expert_ways = 128;

/// The pinned value if it divides `whole`, or else every divisor up to `most`.
std::vector<int> divisors_to_try(std::optional<int> pin, int whole, int most) {
  std::vector<int> divisors;
  for (int value = pin.value_or(1); value <= pin.value_or(std::min(whole, most)); ++value) {
    if (whole % value == 0) divisors.push_back(value);
  }
  return divisors;
}

std::vector<int> doublings_to_try(std::optional<int> pin) {
  return pin ? std::vector{*pin} : std::vector{1, 2, 4, 8};
}

void check_training_pins(const llm::Model& model, const TrainingQuestion& question) {
  const TrainingPins& pins = question.pins;
  if (question.gpus > max_job_ranks) throw InputError("{} GPUs is past the limit of {}", question.gpus, max_job_ranks);
  if (model.attention.heads % pins.tp.value_or(1) != 0) {
    throw InputError("--tp {} does not divide the model's {} heads", *pins.tp, model.attention.heads);
  }
  if (pins.ep.value_or(1) > std::max(model.experts.count, 1)) {
    throw InputError("--ep {} is more than the model's {} experts", *pins.ep, model.experts.count);
  }
  if (std::int64_t{pins.pp.value_or(1)} * pins.interleave.value_or(1) > model.layers) {
    throw InputError("--pp times --interleave is more than the model's {} layers", model.layers);
  }
  if (std::int64_t{pins.dp.value_or(1)} * pins.micro_batch.value_or(1) > question.work.global_batch) {
    throw InputError("--dp times --micro-batch is more than the global batch of {}", question.work.global_batch);
  }
  const std::int64_t stage = std::lcm(std::int64_t{pins.tp.value_or(1)} * pins.dp.value_or(1), pins.ep.value_or(1));
  if (stage > question.gpus / pins.pp.value_or(1)) {
    throw InputError("the pinned layout needs a multiple of {} GPUs, and --gpus is {}", stage * pins.pp.value_or(1),
                     question.gpus);
  }
}

class TrainingSearch {
 public:
  TrainingSearch(const Roofline& roofline, Communication& communication, const TrainingQuestion& question)
      : roofline_(roofline),
        model_(roofline.model()),
        communication_(communication),
        question_(question),
        pins_(question.pins),
        node_(communication.topology().gpus_per_node),
        domain_(communication.topology().gpus_per_domain()),
        widest_ep_(std::min(most_expert_ways, communication.widest_exchange())),
        most_gpus_(communication.topology().largest_job_within(max_job_ranks)),
        unit_(std::lcm(pins_.tp.value_or(1) * pins_.dp.value_or(1), pins_.ep.value_or(1)) * pins_.pp.value_or(1)) {}

  [[nodiscard]] TrainingFindings run() const {
    TrainingFindings plan;
    std::optional<TrainingPoint> nearest;
    for (const int gpus : job_sizes()) {
      std::vector<TrainingPoint> points = points_on(gpus);
      if (!points.empty()) nearest = leanest(points);
      std::erase_if(points, [&](const TrainingPoint& point) { return !fits(point); });
      plan.layouts += points.size();
      if (!points.empty()) plan.jobs.push_back(fastest(points));
    }
    if (!nearest) throw InputError("no layout of up to {} GPUs has all that is pinned", question_.gpus);
    if (plan.jobs.empty()) {
      plan.misfit = {*nearest, smallest_fit()};
      if (!plan.misfit->smallest) {
        const TrainingQuestion unpinned{.work = question_.work};
        plan.misfit = {*nearest, TrainingSearch(roofline_, communication_, unpinned).smallest_fit(), true};
      }
      // A size between those that were tried may fit, where the model divides better.
      if (plan.misfit->drops_pins || plan.misfit->smallest->layout.gpus() > question_.gpus) return plan;
      plan.jobs.push_back(fastest({*plan.misfit->smallest}));
      plan.misfit.reset();
    }
    const auto step_of = [](const TrainingPoint& job) { return job.step.total(); };
    const Seconds shortest = step_of(std::ranges::min(plan.jobs, {}, step_of));
    if (const TrainingPoint* best = plan.best_within(question_.target.value_or(shortest))) plan.best = *best;
    return plan;
  }

 private:
  [[nodiscard]] std::vector<int> job_sizes() const {
    const int largest = std::min(question_.gpus, most_gpus_) / unit_ * unit_;
    std::vector<int> sizes;
    for (int gpus = unit_; gpus < largest; gpus *= 2) {
      if (gpus >= question_.least_gpus) sizes.push_back(gpus);
    }
    if (largest > 0) sizes.push_back(largest);
    return sizes;
  }

  [[nodiscard]] bool fits(const TrainingPoint& point) const {
    return point.memory.total() <= roofline_.gpu().usable_bytes();
  }

  static TrainingPoint leanest(const std::vector<TrainingPoint>& points) {
    return std::ranges::min(points, {}, [](const TrainingPoint& point) { return point.memory.total(); });
  }

  [[nodiscard]] std::vector<TrainingLayout> splits_of(int gpus) const {
    std::vector<TrainingLayout> splits;
    for (const int tp :
         divisors_to_try(pins_.tp, std::gcd(gpus, model_.attention.heads), std::min(domain_, most_tensor_ways))) {
      for (const int pp : divisors_to_try(pins_.pp, gpus / tp, model_.layers)) {
        const int dp = gpus / (tp * pp);
        if (dp != pins_.dp.value_or(dp)) continue;
        for (const int ep : divisors_to_try(pins_.ep, tp * dp, std::clamp(model_.experts.count, 1, widest_ep_))) {
          add_shardings({.tp = tp, .dp = dp, .pp = pp, .ep = ep}, splits);
        }
      }
    }
    return splits;
  }

  void add_shardings(TrainingLayout layout, std::vector<TrainingLayout>& splits) const {
    const int stage = layout.tp * layout.dp;
    const auto add = [&](Sharding sharding, int span) {
      layout.sharding = sharding;
      layout.shard_span = span;
      if (sharding == pins_.sharding.value_or(sharding)) splits.push_back(layout);
    };
    add(Sharding::none, 1);
    add(Sharding::optimizer, stage);
    add(Sharding::full, stage);
    int span = std::min(domain_, stage);
    const auto nests_with = [&](int ways) { return span % ways == 0 || ways % span == 0; };
    while (stage % span != 0 || !nests_with(layout.tp) || !nests_with(layout.ep)) --span;
    if (span < stage || pins_.sharding) add(Sharding::hybrid, span);
  }

  [[nodiscard]] std::vector<TrainingPoint> points_on(int gpus) const {
    std::vector<TrainingPoint> points;
    for (TrainingLayout layout : splits_of(gpus)) {
      for (const int micro_batch : doublings_to_try(pins_.micro_batch)) {
        if (micro_batch > question_.work.global_batch / layout.dp) break;
        layout.micro_batch = micro_batch;
        const bool can_interleave = layout.pp > 1 && layout.micro_batches(question_.work) >= layout.pp;
        for (const int interleave : doublings_to_try(pins_.interleave)) {
          if (interleave > (can_interleave ? model_.layers / layout.pp : 1)) break;
          layout.interleave = interleave;
          points.push_back(with_least_recomputation(layout));
        }
      }
    }
    return points;
  }

  [[nodiscard]] TrainingPoint with_least_recomputation(TrainingLayout layout) const {
    const auto with = [&](int layers) {
      layout.recomputed = layers;
      return TrainingPoint{layout, training_memory(roofline_, question_.work, layout)};
    };
    int enough = layout.stage_layers(model_);
    if (pins_.recompute) return with(*pins_.recompute ? enough : 0);
    if (const TrainingPoint point = with(0); fits(point)) return point;
    if (const TrainingPoint point = with(enough); !fits(point)) return point;
    for (int too_few = 0; enough - too_few > 1;) {
      const int middle = std::midpoint(too_few, enough);
      (fits(with(middle)) ? enough : too_few) = middle;
    }
    return with(enough);
  }

  /// Simulates more of whichever layout has the least lower bound, until one that is complete still leads.
  [[nodiscard]] TrainingPoint fastest(const std::vector<TrainingPoint>& points) const {
    using Entry = std::tuple<Seconds, std::size_t, Simulated>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    const auto time_of = [&](std::size_t index, Simulated simulated) {
      return step_time(roofline_, communication_, question_.work, points[index].layout, simulated);
    };
    for (std::size_t index = 0; index < points.size(); ++index) {
      queue.emplace(time_of(index, Simulated::nothing).total(), index, Simulated::nothing);
    }
    while (std::get<Simulated>(queue.top()) != Simulated::all) {
      const auto [bound, index, known] = queue.top();
      queue.pop();
      const auto more = static_cast<Simulated>(static_cast<int>(known) + 1);
      queue.emplace(time_of(index, more).total(), index, more);
    }
    const std::size_t winner = std::get<std::size_t>(queue.top());
    TrainingPoint point = points[winner];
    point.step = time_of(winner, Simulated::all);
    const Seconds gpu_time = point.step.total() * point.layout.gpus();
    point.tokens_per_gpu = question_.work.tokens() / gpu_time.count();
    point.mfu = ideal_step_time(roofline_, question_.work) / gpu_time;
    return point;
  }

  /// In whole nodes, from the fewest that could hold the parameters' state.
  [[nodiscard]] std::optional<TrainingPoint> smallest_fit() const {
    constexpr int sizes_tried_in_turn = 64;  // Beyond them it doubles.
    const double state = model_.parameters() * (trained_weight_bytes + gradient_bytes + optimizer_bytes);
    const double fewest = std::min<double>(state / roofline_.gpu().usable_bytes(), max_job_ranks);
    const int whole_nodes = std::lcm(unit_, node_);
    const auto next = [&](int gpus) {
      return gpus + unit_ < node_ ? gpus + unit_ : (gpus / whole_nodes + 1) * whole_nodes;
    };
    int gpus = next(static_cast<int>(fewest) / unit_ * unit_);
    for (int tried = 1; gpus <= most_gpus_; gpus = ++tried < sizes_tried_in_turn ? next(gpus) : 2 * gpus) {
      const std::vector<TrainingPoint> points = points_on(gpus);
      if (!points.empty() && fits(leanest(points))) return leanest(points);
    }
    return {};
  }

  const Roofline& roofline_;
  const llm::Model& model_;
  Communication& communication_;
  const TrainingQuestion& question_;
  const TrainingPins& pins_;
  int node_;  // In GPUs, like all below.
  int domain_;
  int widest_ep_;
  int most_gpus_;
  int unit_;  // The pins make every job a multiple of it.
};

}  // namespace

const TrainingPoint* TrainingFindings::best_within(Seconds step) const {
  const TrainingPoint* found = nullptr;
  for (const TrainingPoint& job : jobs) {
    if (job.step.total() <= step && (found == nullptr || job.tokens_per_gpu > found->tokens_per_gpu)) found = &job;
  }
  return found;
}

TrainingFindings search_training(const Roofline& roofline, Communication& communication,
                                 const TrainingQuestion& question) {
  check_training_pins(roofline.model(), question);
  return TrainingSearch(roofline, communication, question).run();
}

}  // namespace tutti::plan
