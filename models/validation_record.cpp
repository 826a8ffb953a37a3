#include "models/validation_record.hpp"

#include <set>

#include "models/topology_values.hpp"

namespace tutti {
namespace {

ValidationRecord parse_record(const std::string& text) {
  const std::vector<std::string> fields = split_list(text, ';');
  if (fields.size() != 8) throw InputError("'{}' is not like '{}'", text, ValidationRecord{}.text());
  const auto counts = [&](std::size_t field, std::string_view unit) {
    const auto [least, most] = cut(cut(fields[field], unit).first, " to ");
    return Interval<int>{parse_count(least, 1, INT32_MAX), parse_count(most, 1, INT32_MAX)};
  };
  const auto share = [&](std::size_t field) { return parse_factor(cut(fields[field], "%").first) / 100; };
  const auto [smallest, largest] = cut(fields[4], " to ");
  return {parse_name<Library>(fields[0]),
          parse_name<Collective>(fields[1]),
          counts(2, "GPUs"),
          counts(3, "domains"),
          {parse_size(smallest), parse_size(largest)},
          parse_count(cut(fields[5], "points").first, 1, INT32_MAX),
          share(6),
          share(7)};
}

}  // namespace

std::string ValidationRecord::text() const {
  return fmt::format("{}; {}; {} to {} GPUs; {} to {} domains; {} to {}; {} points; {:.1f}% median; {:.1f}% p90",
                     name_of(library), name_of(collective), gpus.least, gpus.most, domains.least, domains.most,
                     format_size(sizes.least), format_size(sizes.most), points, 100 * median, 100 * p90);
}

Validations read_validations(const Values& values, const Settings& settings) {
  Validations validations;
  values.each("validated", [&](const std::string& text, const std::string& /*location*/) {
    validations.records.push_back(parse_record(text));
  });
  if (validations.records.empty()) return validations;
  const std::set<std::string_view> harmless = {"name", "description", "nodes"};
  for (const auto& [path, setting] : settings.values()) {
    if (setting.order > settings.find("validated")->order && !harmless.contains(path)) validations.changed = path;
  }
  return validations;
}

}  // namespace tutti
