#include "sim/simulation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "algorithms/estimate.hpp"
#include "models/error.hpp"
#include "sim/token_player.hpp"
#include "sim/uncontended_flows.hpp"

namespace tutti {
namespace {

constexpr double max_flows = 5e6;
/// Beyond this many flows, slices are extrapolated.
constexpr double flow_budget = 6'000;
constexpr double shared_flow_budget = 100'000;
constexpr std::uint32_t shortest_shared_sample = 16;

double flows_in_slice(const Job& job) {
  return job.graph->operations() * job.style.pieces;
}

Sample sample_of(const Job& job) {
  if (job.graph->detail == Detail::exact) return {job.slicing.slices};
  std::uint32_t lag = 0;
  int longest_loop = 0;
  for (const TaskGraph::Worker& worker : job.graph->workers) {
    for (const Wave& wave : worker.waves) lag = std::max(lag, wave.lag);
    for (const TaskGraph::Task& task : worker.tasks) longest_loop = std::max(longest_loop, task.played);
  }
  // Messages leave a FIFO in bursts, and a window holds whole ones. A long loop has many in every slice.
  const int burst = longest_loop >= shortest_loop || job.style.pieces > 1 ? 1 : std::min(job.style.slots, 4);
  const int window = burst * std::max(1, static_cast<int>(flow_budget / flows_in_slice(job) / 4 / burst));
  const int warm_up = longest_loop >= shortest_loop ? window : 2 * window;
  return {std::min(job.slicing.slices, lag + warm_up + 2 * window), window};
}

void check_affordable(double flows, Detail detail) {
  if (flows <= max_flows) return;
  throw InputError("this needs {:.0f} million flows, and the limit is {:.0f} million{}", flows / 1e6, max_flows / 1e6,
                   detail == Detail::exact ? "; leave out --exact" : "");
}

std::unique_ptr<FlowNetwork> network_for(std::span<const Job> jobs) {
  Seconds horizon = Microseconds(1);
  for (const Job& job : jobs) horizon += estimate(job);
  auto network = with_uncontended_flows_as_timers(make_flow_network(horizon));
  for (const TaskGraph::Resource& resource : jobs.front().graph->resources) network->add_link(resource.capacity);
  return network;
}

/// Each job's time for as many slices as `slices` gives it.
Numbers play_together(std::span<const Job> jobs, const std::vector<std::uint32_t>& slices, const TokenJob* tokens) {
  const auto network = network_for(jobs);
  std::deque<Player> players;
  for (int i = 0; i < std::ssize(jobs); ++i) players.emplace_back(jobs[i], Sample{slices[i]}, *network, i);
  std::optional<TokenPlayer> token_player;
  if (tokens != nullptr) token_player.emplace(*tokens, *network, jobs.front().graph->resources, players.size()).start();
  for (Player& player : players) player.start();
  network->run([&](FlowNetwork::Token token) {
    const int index = Player::player_of(token);
    token_player&& index == std::ssize(players) ? token_player->handle(token) : players[index].handle(token);
  });
  Numbers times;
  for (const Player& player : players) times.push_back(player.played_time().count());
  if (token_player) times.push_back(token_player->outcome().front());
  return times;
}

}  // namespace

double flows_to_play(const Job& job) {
  return flows_in_slice(job) * sample_of(job).slices;
}

std::function<Numbers()> simulation_of(const Job& job, bool with_timeline) {
  check_affordable(flows_to_play(job), job.graph->detail);
  return [job, with_timeline] {
    const auto network = network_for({&job, 1});
    std::vector<Span> timeline;
    Player player(job, sample_of(job), *network, 0, with_timeline ? &timeline : nullptr);
    player.start();
    network->run([&](FlowNetwork::Token token) { player.handle(token); });

    Numbers numbers = {player.played_time().count(), player.skipped_time().count()};
    for (int id = 0; id < std::ssize(job.graph->connections); ++id) numbers.push_back(player.delivered(id));
    for (const Span& span : timeline) {
      const auto fields = std::bit_cast<std::array<double, sizeof(Span) / sizeof(double)>>(span);
      numbers.insert(numbers.end(), fields.begin(), fields.end());
    }
    return numbers;
  };
}

Outcome outcome_of(const Job& job, const Numbers& numbers) {
  const auto delivered = std::span(numbers).subspan(2, job.graph->connections.size());
  const auto spans = std::as_bytes(std::span(numbers).subspan(2 + delivered.size()));
  Outcome outcome{Seconds(numbers[0] + numbers[1]),
                  Seconds(numbers[1]),
                  {delivered.begin(), delivered.end()},
                  std::vector<Span>(spans.size() / sizeof(Span))};
  std::ranges::copy(spans, reinterpret_cast<std::byte*>(outcome.timeline.data()));
  return outcome;
}

// Jobs end at different times, so there is no one steady state. Instead all long jobs are shortened by one factor,
// and then by half of it, and each one's time is extrapolated from the two.
std::vector<Seconds> simulate_together(std::span<const Job> jobs, const TokenJob* tokens) {
  double flows = 0;
  double most_shortening = INFINITY;
  for (const Job& job : jobs) {
    flows += flows_in_slice(job) * job.slicing.slices;
    if (job.slicing.slices <= 2 * shortest_shared_sample) continue;
    most_shortening = std::min(most_shortening, 1.0 * job.slicing.slices / shortest_shared_sample);
  }
  const Detail detail = jobs.front().graph->detail;
  const double shortening =
      detail == Detail::exact || tokens != nullptr ? 1 : std::min(flows / shared_flow_budget, most_shortening / 2);

  std::vector<std::vector<std::uint32_t>> samples;
  std::vector<std::function<Numbers()>> work;
  for (const double factor : shortening < 2 ? std::vector{1.0} : std::vector{2 * shortening, shortening}) {
    std::vector<std::uint32_t>& slices = samples.emplace_back();
    double played = 0;
    for (const Job& job : jobs) {
      const std::uint32_t all = job.slicing.slices;
      slices.push_back(all <= 2 * shortest_shared_sample ? all : static_cast<std::uint32_t>(std::lround(all / factor)));
      played += flows_in_slice(job) * slices.back();
    }
    check_affordable(played, detail);
    work.emplace_back([jobs, slices, tokens] { return play_together(jobs, slices, tokens); });
  }

  const std::vector<Numbers> results = run_isolated(work);
  std::vector<Seconds> times;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const std::uint32_t added = samples.back()[i] - samples.front()[i];
    const double each = added == 0 ? 0 : (results.back()[i] - results.front()[i]) / added;
    times.emplace_back(results.back()[i] + each * (jobs[i].slicing.slices - samples.back()[i]));
  }
  if (tokens != nullptr) times.emplace_back(results.back().back());
  return times;
}

}  // namespace tutti
