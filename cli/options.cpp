#include "cli/options.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <array>

#include "algorithms/registry.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

template <class Item>
void add_once(Item item, std::vector<Item>& items) {
  if (std::ranges::count(items, item) == 0) items.push_back(item);
}

}  // namespace

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> words;
  boost::split(words, list, boost::is_any_of(","));
  return words;
}

std::vector<Collective> parse_collectives(const std::optional<std::string>& list) {
  std::vector<Collective> collectives;
  if (!list || same_name(*list, "all")) return collectives;
  for (const std::string& word : split_at_commas(*list)) add_once(parse_name<Collective>(word), collectives);
  return collectives;
}

std::vector<int> parse_counts(const std::string& list) {
  std::vector<int> counts;
  for (const std::string& word : split_at_commas(list)) add_once(parse_count(word, 1, 1'000'000), counts);
  return counts;
}

Call SharedOptions::call() const {
  return {parse_name<Collective>(collective), parse_name<DataType>(type), parse_name<ReduceOp>(op), root};
}

std::vector<Bytes> SharedOptions::sizes(Bytes default_last) const {
  if (!size_list) {
    const Bytes first = parse_size(first_size);
    return size_sweep(first, last_size ? parse_size(*last_size) : std::max(first, default_last), size_factor);
  }
  const std::vector<std::string> words = split_at_commas(*size_list);
  std::vector<Bytes> parsed(words.size());
  std::ranges::transform(words, parsed.begin(), parse_size);
  return parsed;
}

Constraints SharedOptions::constraints(Library library) const {
  Constraints forced{.channels = channels, .chunk = chunk ? parse_size(*chunk) : 0};
  if (algorithm != "auto") forced.algorithm = &find_algorithm(algorithm, library);
  if (protocol != "auto") forced.protocol = parse_name<Protocol>(protocol);
  return forced;
}

Format parse_format(std::string_view name) {
  constexpr std::array<std::string_view, 3> names = {"table", "json", "csv"};
  return static_cast<Format>(find_name("format", name, names));
}

}  // namespace tutti::cli
