#pragma once

#include "cli/accuracy/accuracy_commands.hpp"
#include "validation/accuracy.hpp"

namespace tutti::cli {

/// Whether `tutti validate` was given operating points of a served model, and not times of collectives.
bool is_of_serving(const ValidateOptions& options);

/// Prints their scores, and returns those of the time per output token.
ErrorFigures validate_serving(const ValidateOptions& options);

}  // namespace tutti::cli
