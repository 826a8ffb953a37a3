#include "algorithms/token_schedule.hpp"

#include <array>

#include "models/names.hpp"

namespace tutti {
namespace {

/// Up to here a second hop costs more than the network's saved bytes do.
constexpr int most_direct_tokens = 16;

int hand_to_destination(const Layout& /*layout*/, int /*source*/, int destination) {
  return destination;
}

// A token enters another NVLink domain once, at the rank that has its source's place there, and so on its own rail.
//
//   rail 0   rail 1   rail 2
//     a
//     │                          network
//     ▼
//     d ──────► e ─ ─ ─► f       NVLink
int hand_to_counterpart(const Layout& layout, int source, int destination) {
  const auto domain_of = [&](int rank) { return std::ranges::upper_bound(layout.domain_starts, rank) - 1; };
  const auto from = domain_of(source);
  const auto to = domain_of(destination);
  return from == to ? destination : to[0] + (source - from[0]) % (to[1] - to[0]);
}

// An earlier algorithm wins a tie.
constexpr std::array<TokenAlgorithm, 2> token_catalog = {
    {{"direct", hand_to_destination}, {"forward", hand_to_counterpart}}};

}  // namespace

std::span<const TokenAlgorithm> token_algorithms() {
  return token_catalog;
}

const TokenAlgorithm& find_token_algorithm(std::string_view name) {
  std::array<std::string_view, token_catalog.size()> names;
  std::ranges::transform(token_catalog, names.begin(), &TokenAlgorithm::name);
  return token_catalog.at(find_name("algorithm for tokens", name, names));
}

const TokenAlgorithm& default_token_algorithm(const Layout& layout, int most_tokens) {
  const bool can_forward = layout.domains() > 1 && layout.domains() < layout.ranks();
  return find_token_algorithm(can_forward && most_tokens > most_direct_tokens ? "forward" : "direct");
}

}  // namespace tutti
