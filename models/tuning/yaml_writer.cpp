#include <fmt/ranges.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/emittermanip.h>

#include <charconv>

#include "models/names.hpp"
#include "models/tuning/forms.hpp"

// The lines are laid out here, since yaml-cpp's emitter cannot break a flow map. It quotes the text.
namespace tutti::tuning {
namespace {

using Entries = std::vector<std::string>;

std::string quoted(const std::string& text) {
  YAML::Emitter emitter;
  emitter << YAML::Flow << YAML::BeginSeq << text << YAML::EndSeq;  // The rules are stricter inside brackets.
  return {emitter.c_str() + 1, emitter.size() - 2};
}

/// "64K" where that is exact, and plain bytes otherwise.
std::string size_text(Bytes size) {
  if (size == max_message_bytes) return "max";
  std::string text = format_size(size);
  const std::size_t space = text.find(' ');
  return text.substr(0, space) + (text[space + 1] == 'B' ? "" : text.substr(space + 1, 1));
}

std::string four_digits(double number) {
  const std::string rounded = fmt::format("{:.4g}", number);
  std::from_chars(rounded.data(), rounded.data() + rounded.size(), number);
  return fmt::format("{}", number);  // 12340, not 1.234e+04.
}

std::string time_text(Seconds time) {
  return four_digits(Microseconds(time).count());
}

std::string joined(const Entries& entries) {
  return fmt::format("{}", fmt::join(entries, ", "));
}

void add_count(Entries& entries, std::string_view key, int count) {
  if (count > 0) entries.push_back(fmt::format("{}: {}", key, count));
}

void add_text(Entries& entries, std::string_view key, const std::string& text) {
  if (!text.empty()) entries.push_back(fmt::format("{}: {}", key, quoted(text)));
}

std::string recipe_text(const Recipe& recipe) {
  Entries entries = {"algo: " + quoted(recipe.algorithm), fmt::format("proto: {}", name_of(recipe.protocol))};
  add_count(entries, "channels", recipe.channels);
  if (recipe.chunk > 0) entries.push_back("chunk: " + size_text(recipe.chunk));
  return joined(entries);
}

std::string rival_text(std::string_view key, const Rival& rival, std::string_view measure) {
  return fmt::format("{}: {{{}, {}: {}%}}", key, recipe_text(rival.recipe), measure,
                     four_digits((rival.ratio - 1) * 100));
}

/// The choice on its first line, and what is known of it below.
std::string range_text(const Range& range) {
  Entries lines = {
      fmt::format("from: {}, to: {}, {}", size_text(range.from), size_text(range.to), recipe_text(range.choice))};
  Entries sample;
  if (range.at > 0) sample.push_back("at: " + size_text(range.at));
  if (range.time) sample.push_back("time_us: " + time_text(*range.time));
  if (range.runner_up) sample.push_back(rival_text("runner_up", *range.runner_up, "margin"));
  if (!sample.empty()) lines.push_back(joined(sample));
  if (range.usual) lines.push_back(rival_text("default", *range.usual, "gain"));
  add_text(lines, "reason", range.reason);
  if (range.doubt) {
    Entries band = {"from: " + size_text(range.doubt->least), "to: " + size_text(range.doubt->most)};
    add_text(band, "cause", range.doubt->cause);
    lines.push_back("unstable: {" + joined(band) + "}");
  }
  return fmt::format("        - {{{}}}\n", fmt::join(lines, ",\n           "));
}

/// The points are one text, which is read many times faster than a list.
std::string curve_text(const Curve& curve) {
  Entries points;
  for (const Curve::Point& point : curve.points) points.push_back(size_text(point.size) + "=" + time_text(point.time));
  return fmt::format("        - {{{}time_us: \"{}\"}}\n", curve.recipe ? recipe_text(*curve.recipe) + ", " : "",
                     fmt::join(points, " "));
}

std::string job_text(const Shape& shape, const std::string& sections) {
  Entries lines;
  add_count(lines, "ranks", shape.ranks);
  add_count(lines, "nodes", shape.nodes);
  add_count(lines, "domains", shape.domains);
  lines.push_back(sections.empty() ? "collectives: {}\n" : "collectives:\n" + sections);
  return fmt::format("  - {}", fmt::join(lines, "\n    "));
}

template <class Item>
std::string section_text(Collective collective, const std::vector<Item>& items, std::string (*text_of)(const Item&)) {
  std::string text = fmt::format("      {}:{}\n", name_of(collective), items.empty() ? " []" : "");
  for (const Item& item : items) text += text_of(item);
  return text;
}

std::string head_text(const Table& table) {
  std::string text = fmt::format(
      "# A tuning table for TUTTI_TUNING_FILE. Sizes are those of nccl-tests, and K, M and G are powers of 1024.\n"
      "# Both ends belong to a range, and sizes outside all ranges are left to the library.\n"
      "schema: {}\nlibrary: {}\n",
      table_schema, name_of(table.library));
  if (table.basis != Basis::unknown)
    text += table.basis == Basis::measured ? "basis: measured\n" : "basis: predicted\n";

  Entries system;
  add_text(system, "topology", table.system.topology);
  add_text(system, "device", table.system.device);
  add_count(system, "gpus_per_node", table.system.gpus_per_node);
  add_count(system, "nodes_per_domain", table.system.nodes_per_domain);
  if (table.system.shares_device) system.emplace_back("shares_device: true");
  if (!system.empty()) text += "system: {" + joined(system) + "}\n";
  Entries calls = {fmt::format("dtype: {}, op: {}", name_of(table.type), name_of(table.op))};
  add_count(calls, "root", table.root);
  return text + fmt::format("calls: {{{}, graph: {}, direct: {}}}\n", joined(calls), table.graph, table.direct);
}

}  // namespace

std::string yaml_text(const Table& table) {
  std::string jobs;
  std::string curves;
  for (const TunedJob& job : table.jobs) {
    std::string its_ranges;
    std::string its_curves;
    for (const Section& section : job.sections) {
      its_ranges += section_text(section.collective, section.ranges, range_text);
      if (!section.curves.empty()) its_curves += section_text(section.collective, section.curves, curve_text);
    }
    jobs += job_text(job.shape, its_ranges);
    if (!its_curves.empty()) curves += job_text(job.shape, its_curves);
  }
  std::string text = head_text(table) + "\njobs:\n" + jobs;
  if (curves.empty()) return text;
  return text + "\n# SIZE=TIME, for plots and checks. A curve without an algo is the library's default.\ncurves:\n" +
         curves;
}

}  // namespace tutti::tuning
