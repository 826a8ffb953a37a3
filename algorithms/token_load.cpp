#include "algorithms/token_load.hpp"

#include <algorithm>
#include <cmath>

#include "models/error.hpp"

namespace tutti {
namespace {

constexpr int most_token_ranks = 1024;
constexpr double most_exact_draws = 500e6;
/// Of each rank, over all routings. The mean of so many is good to about 1%.
constexpr int tokens_for_a_mean = 2048;
constexpr int least_drawn_tokens = 48;
constexpr int link_sorts = 2 * (static_cast<int>(LinkKind::listed) + 1);

}  // namespace

TokenSampler::TokenSampler(const Fabric& fabric, const TokenAlgorithm& algorithm, const TokenShape& shape,
                           bool row_per_expert, int routings)
    : fabric_(fabric),
      schedule_(algorithm, Layout::of(fabric)),
      shape_(shape),
      router_(shape, fabric.ranks()),
      row_per_expert_(row_per_expert),
      routings_(shape.routing == RoutingKind::balanced ? 1 : routings) {
  if (fabric.ranks() > most_token_ranks) {
    throw InputError("dispatch and combine are limited to {} ranks, not {}", most_token_ranks, fabric.ranks());
  }
  if (fabric.ranks() > shape.experts) {
    throw InputError("{} experts leave some of {} ranks without one", shape.experts, fabric.ranks());
  }
}

TokenCounts TokenSampler::counts(TokenPhase phase, int tokens, int routing) const {
  const TokenCounts forwards = count_tokens(schedule_, shape_, router_, tokens, routing, row_per_expert_);
  return phase == TokenPhase::dispatch ? forwards : forwards.reversed();
}

const TokenSampler::Draw& TokenSampler::draw(int tokens) {
  if (latest_ && latest_->first == tokens) return latest_->second;
  if (const double draws = 1.0 * tokens * shape_.top_k * fabric_.ranks() * routings_; draws > most_exact_draws) {
    throw InputError("this draws {:.0f} million experts, and the limit is {:.0f} million; leave out --exact",
                     draws / 1e6, most_exact_draws / 1e6);
  }
  Draw& drawn = latest_.emplace(tokens, Draw{}).second;
  for (int routing = 0; routing < routings_; ++routing) {
    const TokenCounts forwards = counts(TokenPhase::dispatch, tokens, routing);
    drawn[0].push_back(lay_out(forwards));
    drawn[1].push_back(lay_out(forwards.reversed()));
  }
  return drawn;
}

TokenSampler::Rows TokenSampler::lay_out(const TokenCounts& counts) const {
  const std::size_t sent = fabric_.links().size();
  Rows all{.of_hop = {}, .remote_rows = counts.remote_rows};
  for (std::size_t hop = 0; hop < counts.hops.size(); ++hop) {
    std::vector<double>& rows = all.of_hop.at(hop);
    rows.resize(sent + fabric_.ranks());
    for (const auto& [from, to, count] : counts.hops.at(hop)) {
      rows[sent + from] += count;
      rows[fabric_.memory_of(to)] += count;
      if (from == to) continue;
      const Route route = fabric_.route(from, to);
      for (const LinkId link : route.links) rows[link] += count;
      all.latency.at(hop) = std::max(all.latency.at(hop), route.latency);
      all.staged.at(hop) = all.staged.at(hop) || route.staged;
    }
  }
  return all;
}

TokenLoad::Part TokenSampler::fold_part(const std::vector<double>& rows) const {
  const std::vector<Link>& links = fabric_.links();
  const auto busy = [&](const TokenLoad::Busiest& load) { return links[load.link].capacity.time_for(load.rows); };
  std::array<TokenLoad::Busiest, link_sorts> busiest = {};
  for (LinkId link = 0; link < std::ssize(links); ++link) {
    TokenLoad::Busiest& known = busiest.at(sort_of(links[link]));
    if (const TokenLoad::Busiest load{link, rows[link]}; load.rows > 0 && busy(load) > busy(known)) known = load;
  }
  TokenLoad::Part part;
  std::ranges::copy_if(busiest, std::back_inserter(part.links), [](const auto& load) { return load.rows > 0; });
  for (int rank = 0; rank < fabric_.ranks(); ++rank) {
    part.sent = std::max(part.sent, rows[links.size() + rank] / fabric_.speed(rank));
  }
  return part;
}

TokenLoad TokenSampler::fold(const Rows& rows) const {
  TokenLoad load{.hops = {}, .whole = {}, .received = {}, .remote_rows = rows.remote_rows};
  std::vector<double> whole(rows.of_hop[0].size());
  for (std::size_t hop = 0; hop < rows.of_hop.size(); ++hop) {
    TokenLoad::Part part = fold_part(rows.of_hop.at(hop));
    if (part.sent > 0) load.hops.push_back({std::move(part), rows.latency.at(hop), rows.staged.at(hop)});
    std::ranges::transform(whole, rows.of_hop.at(hop), whole.begin(), std::plus());
  }
  load.whole = fold_part(whole);
  load.received = *std::ranges::find(load.whole.links, LinkKind::memory, [&](const TokenLoad::Busiest& busiest) {
    return fabric_.links()[busiest.link].kind;
  });
  return load;
}

std::vector<TokenLoad> TokenSampler::loads(TokenPhase phase, int tokens, bool exact) {
  const int drawn = exact ? tokens : std::min(tokens, std::max(least_drawn_tokens, tokens_for_a_mean / routings_));
  const std::vector<Rows>& samples = draw(drawn).at(static_cast<std::size_t>(phase));
  const double growth = 1.0 * tokens / drawn;
  const double spread = std::sqrt(growth);

  Rows shift = samples.front();  // What the mean adds to each sample.
  for (std::size_t hop = 0; hop < shift.of_hop.size(); ++hop) {
    std::vector<double>& sum = shift.of_hop.at(hop);
    std::ranges::fill(sum, 0);
    for (const Rows& sample : samples) std::ranges::transform(sum, sample.of_hop.at(hop), sum.begin(), std::plus());
    for (double& rows : sum) rows *= (growth - spread) / routings_;
  }
  std::vector<TokenLoad> all;
  for (Rows sample : samples) {
    for (std::size_t hop = 0; hop < shift.of_hop.size(); ++hop) {
      std::vector<double>& rows = sample.of_hop.at(hop);
      std::ranges::transform(rows, shift.of_hop.at(hop), rows.begin(),
                             [&](double own, double mean) { return spread * own + mean; });
    }
    all.push_back(fold(sample));
  }
  return all;
}

}  // namespace tutti
