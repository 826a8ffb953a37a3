#pragma once

#include "cli/options.hpp"
#include "validation/checkup/checkup.hpp"

namespace tutti::cli {

/// A table has the first host's checks, and of the others' only the problems. JSON has all, and every path.
void print_checkup(const checkup::Report& report, Format format);

void print_problems_to_stderr(const checkup::Report& report);

}  // namespace tutti::cli
