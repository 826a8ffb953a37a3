#pragma once

#include <string>
#include <string_view>

#include "validation/accuracy.hpp"

namespace tutti::cli {

/// One HTML file, without scripts or outside references: the tables, and a chart of every series.
std::string accuracy_page(const Accuracy& accuracy, std::string_view title);

}  // namespace tutti::cli
