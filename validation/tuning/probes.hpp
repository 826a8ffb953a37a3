#pragma once

#include "validation/tuning/evidence.hpp"

// What a check times, wherever it runs.
namespace tutti::tuning {

struct Scope {
  std::vector<Collective> collectives = {};  ///< None for all of the table's.
  Bytes first = 0;
  std::optional<Bytes> last = {};  ///< By default, what suits the place.
  bool chunks = true;              ///< Whether a simulation may find better ones.
  int rivals = 3;                  ///< From the table's curves, at each size.

  [[nodiscard]] std::vector<Collective> collectives_in(const Table& table, const Shape& shape) const;
};

/// Both sides of each threshold, and a size in each doubling, or two if `wide`. They are as `call` has them with that
/// many ranks.
std::vector<Bytes> probe_sizes(const Evidence& evidence, const Call& call, Bytes first, Bytes last, bool wide = false);

/// The table's way first, then the default, those of thresholds nearby, and the best others of its curves.
std::vector<Way> ways_at(const Evidence& evidence, Bytes size, int rivals);

/// Each of a library's algorithms and protocols, with each of these channel counts.
std::vector<Recipe> every_recipe(Library library, Collective collective, const std::vector<int>& channel_counts);

}  // namespace tutti::tuning
