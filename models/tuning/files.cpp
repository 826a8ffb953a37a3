#include "models/tuning/files.hpp"

#include <algorithm>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/tuning/forms.hpp"

namespace tutti::tuning {
namespace {

/// With times alone, it says that the library's default is best.
bool is_blank(const Table& table) {
  const auto has_times = [](const TunedJob& job) {
    return std::ranges::any_of(job.sections, [](const Section& section) { return !section.curves.empty(); });
  };
  return !table.has_ranges() && std::ranges::none_of(table.jobs, has_times);
}

}  // namespace

bool names_csv(std::string_view path) {
  const std::string_view ending = path.substr(std::min(path.rfind('.'), path.size()));
  return same_name(ending, ".csv") || same_name(ending, ".conf");
}

ReadTable read_table(const std::string& path) {
  ReadTable read = names_csv(path) ? read_csv_table(path) : read_yaml_table(path);
  if (is_blank(read.table)) {
    throw InputError("{}:1: the table has no ranges{}", path, read.notes.empty() ? "" : "; " + read.notes.front());
  }
  return read;
}

std::string table_text(const Table& table, const std::string& path) {
  return blaming(fmt::format("cannot write '{}'", path), [&] {
    if (is_blank(table)) throw InputError("the table has no ranges");
    return names_csv(path) ? csv_text(table) : yaml_text(table);
  });
}

}  // namespace tutti::tuning
