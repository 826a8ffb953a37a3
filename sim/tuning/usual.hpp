#pragma once

#include <memory>

#include "algorithms/selection.hpp"

namespace tutti::tuning {

/// What a library chooses without a table.
class UsualChoices {
 public:
  /// `fabric` must outlive it.
  UsualChoices(const Fabric& fabric, Library library, const Call& call, bool direct);

  /// Nothing where Tutti has no schedule that fits a kernel.
  std::optional<Choice> at(Bytes count_bytes);

 private:
  std::optional<Fabric> planned_on_;
  std::optional<Selector> own_;
  std::unique_ptr<Chooser> vendor_;
};

}  // namespace tutti::tuning
