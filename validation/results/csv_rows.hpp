#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::results {

using Cells = std::vector<std::string>;

/// Visits each row that is not blank, with its trimmed cells and the index of the line where it begins.
/// Returns the index of the line that opens a quote which is never closed, or -1.
int visit_csv_rows(std::string_view text, char delimiter, const std::function<void(Cells& cells, int line)>& visit);

}  // namespace tutti::results
