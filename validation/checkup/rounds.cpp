#include "validation/checkup/rounds.hpp"

#include <set>

namespace tutti::checkup {
namespace {

// Each rank is chosen about as often as it chooses, which doubles these.
constexpr std::size_t chosen_on_host = 4;
constexpr std::size_t chosen_elsewhere = 3;

std::set<Pair> all_pairs(int ranks) {
  std::set<Pair> pairs;
  for (int low = 0; low < ranks; ++low) {
    for (int high = low + 1; high < ranks; ++high) pairs.insert({low, high});
  }
  return pairs;
}

std::set<Pair> sample_of_pairs(const Sites& sites) {
  const std::size_t hosts = sites.hosts.size();
  std::vector<std::vector<int>> ranks_on(hosts);
  for (int rank = 0; rank < std::ssize(sites.ranks); ++rank) ranks_on[sites.ranks[rank].host].push_back(rank);
  std::set<Pair> pairs;
  for (std::size_t host = 0; host < hosts; ++host) {
    for (std::size_t place = 0; place < ranks_on[host].size(); ++place) {
      const auto choose = [&](const std::vector<int>& ranks, std::size_t shift) {
        const int own = ranks_on[host][place];
        const int other = ranks[(place + shift) % ranks.size()];
        if (own != other) pairs.insert({std::min(own, other), std::max(own, other)});
      };
      for (std::size_t shift = 1; shift <= chosen_on_host; ++shift) choose(ranks_on[host], shift);
      // From the next host to one halfway round, and on another rail each time.
      for (std::size_t shift = 0; hosts > 1 && shift < chosen_elsewhere; ++shift) {
        const std::size_t distance = 1 + shift * ((hosts - 1) / 2 - (hosts > 2 ? 1 : 0)) / (chosen_elsewhere - 1);
        choose(ranks_on[(host + distance) % hosts], shift);
      }
    }
  }
  return pairs;
}

}  // namespace

std::vector<std::vector<Pair>> plan_rounds(const Sites& sites) {
  const auto ranks = static_cast<int>(sites.ranks.size());
  std::vector<std::vector<Pair>> rounds;
  std::vector<std::set<std::size_t>> taken(ranks);
  for (const Pair& pair : ranks <= most_ranks_for_all_pairs ? all_pairs(ranks) : sample_of_pairs(sites)) {
    std::size_t round = 0;
    while (taken[pair.low].contains(round) || taken[pair.high].contains(round)) ++round;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(pair);
    taken[pair.low].insert(round);
    taken[pair.high].insert(round);
  }
  return rounds;
}

}  // namespace tutti::checkup
