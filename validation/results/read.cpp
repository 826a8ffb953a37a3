#include "validation/results/read.hpp"

#include <algorithm>

#include "models/text_file.hpp"
#include "validation/results/formats.hpp"

namespace tutti {
namespace {

constexpr Bytes max_file_bytes = 64 << 20;

/// Without the differences that an editor does not show.
std::string plain_text(const std::string& path) {
  std::string text = results::without_colours(read_text_file(path, max_file_bytes));
  text = results::replaced(text, "\ufeff", "");
  text = results::replaced(text, "\u00a0", " ");
  text = results::replaced(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

/// A log may begin with a bracket too, as in "[rank0]:".
bool is_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of("[ \t\n");
  return first == std::string_view::npos ? results::contains(text, "[") : text[first] == '{' || text[first] == ']';
}

}  // namespace

Results read_results(const std::string& path) {
  const std::string text = plain_text(path);
  results::Collector collector(path);
  try {
    if (is_json(text)) {
      results::read_json(text, collector);
    } else if (const auto start = results::find_csv_header(text)) {
      results::read_csv(text, *start, collector);
    } else {
      results::read_log(text, collector);
    }
  } catch (const InputError& cause) {
    throw InputError("{}: {}", collector.location(), results::shortened(cause.what(), 400));
  }
  return collector.finish();
}

}  // namespace tutti
