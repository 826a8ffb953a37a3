#pragma once

#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "sim/token_prediction.hpp"

namespace tutti::cli {

/// Without its neighbours. Throws InputError for options that do not go together.
TokenQuestion token_question_of(TokenPhase phase, const SharedOptions& shared, const SimOptions& options);

/// The library, the shape and the results of one system.
Json predicted_tokens(const Fabric& fabric, const TokenQuestion& question, const SimOptions& options);

}  // namespace tutti::cli
