#pragma once

#include "cli/options.hpp"
#include "validation/regression/diff.hpp"

namespace tutti::cli {

struct DiffReport {
  Format format = Format::table;
  std::optional<std::string> before = {};  ///< As typed, like `after`. Nothing where one set was searched for dips.
  std::string after = {};
  bool is_prediction = false;
  double threshold = 0;
  regression::Diff diff = {};
};

/// What only one set holds is also noted on stderr.
void print_diff(const DiffReport& report);

}  // namespace tutti::cli
