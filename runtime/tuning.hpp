#pragma once

#include "runtime/roster.hpp"
#include "runtime/tuning_file.hpp"

namespace tutti {

/// What one rank has in TUTTI_TUNING_FILE. An error is kept for later, so that the other ranks hear of it.
struct OwnTable {
  std::shared_ptr<const TuningFile> file = {};
  std::string error = {};

  static OwnTable load();
  /// For Member::tuning.
  [[nodiscard]] std::uint64_t digest() const;
};

/// The tuning table that a communicator follows, if any.
class Tuning {
 public:
  /// Throws on every rank if one could not read its table, if their tables differ, or if it is for another fabric.
  Tuning(const OwnTable& own, const Roster& roster);

  [[nodiscard]] bool has_table() const { return file_ != nullptr; }
  [[nodiscard]] const tuning::Range* range_of(Collective collective, Bytes size) const {
    return has_table() ? file_->table.range_of(shape_, collective, size) : nullptr;
  }

 private:
  std::shared_ptr<const TuningFile> file_;
  tuning::Shape shape_;
};

}  // namespace tutti
