#pragma once

#include "cli/text_table.hpp"
#include "models/tuning/table.hpp"

// The words and tables about a tuning table that the terminal and the page share.
namespace tutti::cli {

/// As in "Unstable: from 48 KiB to 96 KiB, most of all with nvlink.latency."
std::string doubt_text(const tuning::Doubt& doubt);

/// A row for each range, without the columns that no range fills.
TextTable ranges_table(const tuning::TunedJob& job, const tuning::Section& section);

}  // namespace tutti::cli
