#include "runtime/allowed_choices.hpp"

#include <algorithm>

#include "algorithms/registry.hpp"
#include "models/hash.hpp"
#include "models/names.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace tutti {
namespace {

using Mask = std::uint64_t;

Mask algorithm_named(std::string_view name) {
  const bool in_network = same_name(name, "CollnetDirect") || same_name(name, "CollnetChain");
  return Mask{1} << (&(in_network ? first_algorithm_that_needs(Needs::network) : find_algorithm(name)) -
                     all_algorithms().data());
}

Mask protocol_named(std::string_view name) {
  return Mask{1} << static_cast<int>(parse_name<Protocol>(name));
}

struct Choices {
  const char* variable;
  std::size_t count;
  Mask (*named)(std::string_view);

  [[nodiscard]] Mask all() const { return (Mask{1} << count) - 1; }
};

Mask parse_list(std::string_view list, const Choices& choices) {
  const bool excludes = remove_mark(list, '^');
  Mask listed = 0;
  for (const std::string& name : list_items(list, ',')) listed |= choices.named(name);
  if (listed == 0) throw InputError("a list is empty");
  return excludes ? choices.all() & ~listed : listed;
}

std::vector<Mask> read_variable(const Choices& choices) {
  using enum Collective;
  const std::string_view text = environment_text(choices.variable).value_or("");
  std::vector<Mask> masks(every<Collective>().size(), choices.all());
  try {
    const std::vector<std::string> entries = list_items(text, ';');
    for (const std::string& entry : entries) {
      if (entry.find(':') != std::string::npos) {
        const auto [collective, list] = cut(entry, ":");
        masks[static_cast<int>(parse_name<Collective>(collective))] = parse_list(list, choices);
        continue;
      }
      if (&entry != entries.data()) throw InputError("only the first entry may leave out the collective");
      for (const Collective collective : {all_reduce, all_gather, reduce_scatter, broadcast, reduce}) {
        masks[static_cast<int>(collective)] = parse_list(entry, choices);
      }
    }
  } catch (const InputError& error) {
    throw RuntimeError(ncclInvalidUsage, "{}={}: {}", choices.variable, text, error.what());
  }
  return masks;
}

bool has_bit(Mask mask, std::ptrdiff_t bit) {
  return (mask >> bit & 1) != 0;
}

}  // namespace

AllowedChoices AllowedChoices::from_environment() {
  AllowedChoices allowed;
  allowed.algorithms_ = read_variable({"NCCL_ALGO", all_algorithms().size(), algorithm_named});
  allowed.protocols_ = read_variable({"NCCL_PROTO", protocol_count, protocol_named});
  return allowed;
}

bool AllowedChoices::allows(Collective collective, const Algorithm& algorithm) const {
  const auto catalog = all_algorithms();
  return has_bit(algorithms_[static_cast<int>(collective)],
                 std::ranges::find(catalog, algorithm.name, &Algorithm::name) - catalog.begin());
}

bool AllowedChoices::allows(Collective collective, Protocol protocol) const {
  return has_bit(protocols_[static_cast<int>(collective)], static_cast<int>(protocol));
}

std::uint64_t AllowedChoices::fingerprint() const {
  std::uint64_t hash = 0;
  for (std::size_t collective = 0; collective < algorithms_.size(); ++collective) {
    hash = hash_of(hash, algorithms_[collective], protocols_[collective]);
  }
  return hash;
}

}  // namespace tutti
