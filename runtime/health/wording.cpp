#include "runtime/health/wording.hpp"

#include "models/enumerated.hpp"
#include "models/names.hpp"

namespace tutti::health {

std::string Crew::name(int rank) const {
  const Whereabouts& place = ranks.at(rank);
  return place.device < 0 ? fmt::format("rank {} ({}, process {})", rank, place.host.data(), place.pid)
                          : fmt::format("rank {} ({}, GPU {})", rank, place.host.data(), place.device);
}

std::string Crew::names(const std::vector<int>& some) const {
  return enumerated(some, 3, [this](int rank) { return name(rank); });
}

std::string numbers_of(const std::vector<int>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + enumerated(ranks, 7, [](int rank) { return std::to_string(rank); });
}

std::string text_of(const Entry& entry) {
  const std::string data = fmt::format("{} {}", entry.count, name_of(entry.type));
  if (entry.kind == Entry::Kind::send) return fmt::format("a send of {} to rank {}", data, entry.root);
  if (entry.kind == Entry::Kind::receive) return fmt::format("a receive of {} from rank {}", data, entry.root);
  if (entry.tokens != Entry::Tokens::none) {
    return fmt::format("{} of up to {} bytes", entry.tokens == Entry::Tokens::dispatch ? "dispatch" : "combine",
                       entry.count);
  }
  std::string text = fmt::format("{} of {}", name_of(entry.collective), data);
  if (reduces(entry.collective)) text += fmt::format(" with {}", name_of(entry.op));
  return has_root(entry.collective) ? fmt::format("{} at root {}", text, entry.root) : text;
}

std::string title_of(const Entry& entry) {
  const bool is_forgotten = entry.is_forgotten();
  if (!entry.is_collective()) return is_forgotten ? "a graph's sends and receives" : text_of(entry);
  return fmt::format("call {} ({})", entry.index, is_forgotten ? "in a graph" : text_of(entry));
}

}  // namespace tutti::health
