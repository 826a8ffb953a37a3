#include "models/routing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "models/error.hpp"
#include "models/hash.hpp"
#include "models/names.hpp"
#include "models/settings.hpp"

namespace tutti {
namespace {

constexpr int most_groups = 64;
constexpr double most_skew = 3;
constexpr int lots_for_each_expert = 64;
/// A skewed draw may keep hitting what is taken. After this many, the next free expert will do.
constexpr int most_draws = 32;

int draw_below(std::uint64_t& state, std::size_t bound) {
  return static_cast<int>((hash_of(++state) >> 32) * bound >> 32);
}

}  // namespace

void TokenShape::check() const {
  const auto expect = [](const char* what, int value, int most) {
    if (value < 1 || value > most) throw InputError("{} must be from 1 to {}, not {}", what, most, value);
  };
  expect("the hidden size", hidden, max_hidden);
  expect("the number of experts", experts, max_experts);
  expect("top-k", top_k, std::min(max_top_k, experts));
  expect("the number of expert groups", groups, std::min(most_groups, experts));
  expect("the number of groups that a token may use", chosen_groups, groups);
  if (experts / groups * chosen_groups < top_k) {
    throw InputError("{} of {} groups hold fewer than top-k's {} experts", chosen_groups, groups, top_k);
  }
  if (routing == RoutingKind::balanced && chosen_groups < groups) {
    throw InputError("balanced routing spreads a token over all experts, so it cannot keep to groups");
  }
}

Bytes TokenShape::value_bytes(TokenPhase phase) const {
  const Bytes values = hidden;
  return type_of(phase) == TokenType::bf16 ? 2 * values : type == TokenType::fp8 ? values : (values + 1) / 2;
}

Bytes TokenShape::row_bytes(TokenPhase phase) const {
  if (type_of(phase) == TokenType::bf16) return value_bytes(phase);
  return value_bytes(phase) + (type == TokenType::fp8 ? (hidden + 127) / 128 * sizeof(float) : (hidden + 15) / 16);
}

void TokenShape::set_routing(std::string_view text) {
  const auto [name, exponent] = cut(text, ":");
  routing = parse_name<RoutingKind>(name);
  if (exponent.empty()) return;
  if (routing != RoutingKind::skewed) throw InputError("{} routing takes no exponent", name);
  skew = parse_factor(exponent);
  if (skew > most_skew) throw InputError("a skew of {} is past the limit of {}", skew, most_skew);
}

std::string TokenShape::routing_name() const {
  return routing == RoutingKind::skewed ? fmt::format("skewed:{}", skew) : std::string(name_of(routing));
}

Router::Router(const TokenShape& shape, int ranks) : shape_(shape), ranks_(ranks) {
  shape.check();
  if (shape.routing != RoutingKind::skewed) return;
  std::vector<int> by_popularity(shape.experts);
  std::iota(by_popularity.begin(), by_popularity.end(), 0);
  std::ranges::sort(by_popularity, {}, hash_of<int>);
  double total = 0;
  for (int place = 1; place <= shape.experts; ++place) total += std::pow(place, -shape.skew);
  double share = 0;
  for (int place = 1; place <= shape.experts; ++place) {
    share += std::pow(place, -shape.skew) / total;
    by_lot_.resize(std::lround(share * lots_for_each_expert * shape.experts), by_popularity[place - 1]);
  }
}

void Router::route(int rank, std::uint64_t round, std::span<std::int32_t> experts) const {
  std::uint64_t state = hash_of(rank, round);
  const std::int64_t tokens = std::ssize(experts) / shape_.top_k;
  for (std::int64_t token = 0; token < tokens; ++token) {
    const std::span<std::int32_t> chosen = experts.subspan(token * shape_.top_k, shape_.top_k);
    if (shape_.routing == RoutingKind::balanced) {
      space_evenly(rank, static_cast<std::int64_t>(round % shape_.experts) * tokens + token, chosen);
    } else {
      draw(state, chosen);
    }
  }
}

void Router::space_evenly(int rank, std::int64_t token, std::span<std::int32_t> chosen) const {
  const std::int64_t first =
      first_expert_of(static_cast<int>((rank + token) % ranks_), shape_.experts, ranks_) + token / ranks_;
  for (int slot = 0; slot < shape_.top_k; ++slot) {
    chosen[slot] = static_cast<std::int32_t>((first + slot * shape_.experts / shape_.top_k) % shape_.experts);
  }
}

int Router::draw_expert(std::uint64_t& state) const {
  return by_lot_.empty() ? draw_below(state, shape_.experts) : by_lot_[draw_below(state, by_lot_.size())];
}

// A token's first experts settle which groups the rest must keep to.
void Router::draw(std::uint64_t& state, std::span<std::int32_t> chosen) const {
  const auto group_bit = [&](int expert) {
    return shape_.chosen_groups == shape_.groups
               ? 1
               : std::uint64_t{1} << rank_of_expert(expert, shape_.experts, shape_.groups);
  };
  std::uint64_t groups = 0;
  for (auto slot = chosen.begin(); slot != chosen.end(); ++slot) {
    int expert = draw_expert(state);
    for (int draws = 1; std::find(chosen.begin(), slot, expert) != slot ||
                        std::popcount(groups | group_bit(expert)) > shape_.chosen_groups;
         ++draws) {
      expert = draws < most_draws ? draw_expert(state) : (expert + 1) % shape_.experts;
    }
    groups |= group_bit(expert);
    *slot = expert;
  }
}

}  // namespace tutti
