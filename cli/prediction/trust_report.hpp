#pragma once

#include "cli/report.hpp"
#include "sim/trust.hpp"

namespace tutti::cli {

/// The errors are fractions, and null unless the prediction lies within what was validated.
Json trust_record(const Trust& trust);
/// For a table's column: the median error, or a question mark.
std::string trust_cell(const Json& record);

}  // namespace tutti::cli
