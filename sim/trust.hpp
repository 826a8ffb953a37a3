#pragma once

#include "sim/prediction.hpp"

namespace tutti {

/// How far to trust one prediction.
struct Trust {
  /// Of the measurements that are most like it, if there are any.
  std::optional<ValidationRecord> record = {};
  /// How it differs from everything that was measured. Empty if it lies within the record.
  std::string outside = {};
};

Trust trust_of(const Fabric& fabric, const Question& question, Bytes size);

}  // namespace tutti
