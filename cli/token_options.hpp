#pragma once

#include "cli/report.hpp"
#include "models/routing.hpp"
#include "models/token_times.hpp"

// Dispatch and combine, as sim, compare and bench all spell and print them.
namespace tutti::cli {

/// Nothing where --collective is another one. Then it throws InputError if an option for tokens was given.
std::optional<TokenPhase> token_phase_of(const SharedOptions& shared);
/// Throws InputError for an option that means nothing to tokens, such as --proto.
TokenShape token_shape_of(const SharedOptions& shared);
/// Of each rank: from --tokens, from --sizes, or the ladders of --phase.
std::vector<int> token_counts_of(const SharedOptions& shared, TokenPhase phase, const TokenShape& shape);

/// The fields that describe a run's shape.
Json token_shape_record(const TokenShape& shape, TokenPhase phase);
std::string describe_tokens(const TokenShape& shape, TokenPhase phase);

/// The fields that every result has, whether predicted or measured. `remote_rows` is how many other ranks a token
/// reaches on average, which gives the bus bandwidth.
Json token_record(TokenPhase phase, const TokenShape& shape, int tokens, const TokenTimes& times, double remote_rows,
                  std::string_view algorithm, int channels);
/// The percentiles and the bus bandwidth of the record at `pointer`.
std::vector<Column> token_columns(const std::string& pointer, const std::string& group);

}  // namespace tutti::cli
