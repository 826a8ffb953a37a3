#include "algorithms/registry.hpp"

#include <fmt/core.h>

#include "models/names.hpp"

// One line for each algorithm of catalog/. An earlier algorithm wins a tie.
// clang-format off
#define TUTTI_CATALOG(entry) \
  entry(one_shot)            \
  entry(two_shot)            \
  entry(ring)                \
  entry(tree)                \
  entry(halving_doubling)    \
  entry(pat)                 \
  entry(hierarchical_tree)   \
  entry(hierarchical_pat)    \
  entry(nvls)                \
  entry(nvls_tree)           \
  entry(sharp)               \
  entry(pairwise)            \
  entry(bruck)               \
  entry(pxn)
// clang-format on

namespace tutti {
namespace catalog {
#define TUTTI_DECLARE(name) Algorithm name();
TUTTI_CATALOG(TUTTI_DECLARE)
Algorithm chained_tree();
Algorithm p2p();
}  // namespace catalog

std::span<const Algorithm> all_algorithms() {
#define TUTTI_DESCRIBE(name) catalog::name(),
  static const std::vector<Algorithm> algorithms = {TUTTI_CATALOG(TUTTI_DESCRIBE)};
  return algorithms;
}

std::vector<const Algorithm*> algorithms_for(Collective collective, const Layout& layout) {
  std::vector<const Algorithm*> applicable;
  for (const Algorithm& algorithm : all_algorithms()) {
    if (objection_to(algorithm, collective, layout).empty()) applicable.push_back(&algorithm);
  }
  return applicable;
}

const Algorithm& first_algorithm_that_needs(Needs needs) {
  return *std::ranges::find(all_algorithms(), needs, &Algorithm::needs);
}

std::span<const Algorithm> vendor_algorithms() {
  static const std::vector<Algorithm> algorithms = {catalog::chained_tree(), catalog::ring(), catalog::nvls(),
                                                    catalog::nvls_tree(),    catalog::pat(),  catalog::p2p()};
  return algorithms;
}

const Algorithm& find_algorithm(std::string_view name, Library library) {
  const auto algorithms = library == Library::tutti ? all_algorithms() : vendor_algorithms();
  std::vector<std::string_view> names;
  for (const Algorithm& algorithm : algorithms) names.push_back(algorithm.name);
  const std::string what = library == Library::tutti ? "algorithm" : fmt::format("{} algorithm", name_of(library));
  return algorithms[find_name(what, name, names)];
}

}  // namespace tutti
