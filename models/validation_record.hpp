#pragma once

#include <string>
#include <vector>

#include "models/kinds.hpp"
#include "models/units.hpp"

namespace tutti {

template <class Value>
struct Interval {
  Value least{};
  Value most{};

  [[nodiscard]] bool holds(Value value) const { return least <= value && value <= most; }
};

/// How far predictions were from one kind of measurement: an item of a topology's `validated`.
struct ValidationRecord {
  Library library = Library::tutti;
  Collective collective = Collective::all_reduce;
  Interval<int> gpus = {};
  Interval<int> domains = {};
  Interval<Bytes> sizes = {};
  int points = 0;
  double median = 0;
  double p90 = 0;

  /// As in "nccl; all_reduce; 2 to 8 GPUs; 1 to 1 domains; 8 B to 16 GiB; 210 points; 2.1% median; 6.0% p90".
  [[nodiscard]] std::string text() const;
};

struct Validations {
  std::vector<ValidationRecord> records = {};
  std::string changed = {};  ///< A key that was set after them, so that they are of another system.
};

class Settings;
class Values;

Validations read_validations(const Values& values, const Settings& settings);

}  // namespace tutti
