#include "validation/results/read.hpp"

#include "models/text_file.hpp"
#include "validation/results/formats.hpp"

namespace tutti {
namespace {

/// A log may begin with a bracket too, as in "[rank0]:".
bool is_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of("[ \t\n");
  return first == std::string_view::npos ? results::contains(text, "[") : text[first] == '{' || text[first] == ']';
}

}  // namespace

Results read_results(const std::string& path) {
  std::string text = results::without_colours(read_text_file(path, results::max_results_bytes));
  results::Collector collector(path);
  try {
    if (is_json(text)) {
      results::read_json(text, collector);
    } else if (const auto table = results::find_results_table(text)) {
      results::read_csv(*table, collector);
    } else {
      results::read_log(std::move(text), collector);
    }
  } catch (const InputError& cause) {
    throw InputError("{}: {}", collector.location(), results::shortened(cause.what(), 400));
  }
  return collector.finish();
}

}  // namespace tutti
