#pragma once

#include <span>

#include "validation/tuning/evidence.hpp"

namespace tutti::tuning {

/// The table with the fastest way at each size that was timed, and with those times for its curves. Where that is the
/// library's default it leaves a gap, also in rules for many shapes that would fill it, with a note. All else keeps its
/// choices.
Table corrected(Table table, std::span<const Evidence> checked, std::vector<std::string>& notes);

}  // namespace tutti::tuning
