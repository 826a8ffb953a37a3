#pragma once

#include <string>

#include "cli/text_table.hpp"
#include "validation/accuracy.hpp"

// The words and tables that the terminal report and the page share.
namespace tutti::cli {

inline constexpr const char* error_definition =
    "Error is |predicted - measured| / measured. Bias is the median signed error: positive predicts too slow.";

/// As in "all_reduce, 16 ranks on 2 nodes".
std::string job_label(const Measurement& row);
/// What else sets a series apart, as in "float, forced ring ll, nccl, some-source".
std::string variant_label(const Measurement& row);

// Where a page shows an element of Accuracy's `topologies` or `series`.
std::string topology_anchor(std::size_t index);
std::string series_anchor(std::size_t index);

TextTable overall_table(const Accuracy& accuracy);
TextTable topology_table(const Accuracy& accuracy);
TextTable collective_table(const Accuracy& accuracy);
TextTable band_table(const Accuracy& accuracy);
TextTable worst_series_table(const Accuracy& accuracy);
/// The count in its title, and the misses as its rows.
TextTable forced_table(const ForcedCheck& check);

}  // namespace tutti::cli
