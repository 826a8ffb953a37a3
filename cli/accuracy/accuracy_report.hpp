#pragma once

#include "cli/report.hpp"
#include "validation/accuracy.hpp"

namespace tutti::cli {

/// To the picosecond, so that 371.7 us does not come back from seconds as 371.70000000000005.
double in_microseconds(Seconds time);
/// All that bears on a time, but for the size.
Json setup_record(const Measurement& row);

/// {"points", "median_error", "p90_error", "bias"}: fractions, or null where there are no points.
Json figures_record(const ErrorFigures& figures);
/// Every figure, and every point within its series.
Json accuracy_document(const Accuracy& accuracy);
/// CSV has a row for each point.
void print_accuracy(Format format, const Accuracy& accuracy);

}  // namespace tutti::cli
