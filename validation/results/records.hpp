#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "validation/results/collector.hpp"

// Results that are flat sets of named fields, whether they come as CSV rows or as JSON objects.
namespace tutti::results {

/// The field whose name has the same key_of() as `name`, or an empty string.
using Record = std::function<std::string(std::string_view name)>;

/// A row of the measurement CSV, or a result of `tutti bench`.
void read_record(const Record& record, Collector& collector);

/// rccl-tests' report has a record for each placement. In-place ones count only where the file has no others.
void read_rccl_record(const Record& record, bool has_out_of_place, Collector& collector);

}  // namespace tutti::results
