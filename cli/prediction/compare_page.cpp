#include "cli/prediction/compare_page.hpp"

#include <algorithm>
#include <numeric>

#include "cli/json_fields.hpp"
#include "cli/pages/fabric_picture.hpp"
#include "cli/pages/plot.hpp"
#include "cli/pages/system_sections.hpp"
#include "models/counted.hpp"

namespace tutti::cli {
namespace {

constexpr double same_speed = 1.05;  // A smaller ratio is lost in the error.

/// As in "1.05", "2.4" and "12".
std::string format_ratio(double ratio) {
  return fmt::format("{:.{}f}", ratio, ratio < 1.2 ? 2 : ratio < 9.95 ? 1 : 0);
}

double amount_of(const Json& result) {
  return result.at(result.contains("tokens") ? "tokens" : "bytes").get<double>();
}

std::string amount_text(const Json& result) {
  if (result.contains("tokens")) return counted(result["tokens"].get<Bytes>(), "token");
  return format_size(result.at("bytes").get<Bytes>());
}

double seconds_in(const Json& result, const char* key = "time_us") {
  return Seconds(Microseconds(figure_in(result, key))).count();
}

std::vector<std::size_t> ascending_rows(const Json& results) {
  std::vector<std::size_t> rows(results.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return amount_of(results[row]); });
  return rows;
}

std::string_view plain_link_name(const Json& link, const Fabric& fabric) {
  int kind = 0;
  while (name_of(static_cast<LinkKind>(kind)) != text_in(link, "kind")) ++kind;
  return plain_name_of(static_cast<LinkKind>(kind), fabric);
}

/// The places of the smallest, a middling and the largest result.
std::vector<std::size_t> broken_down_rows(const Json& results) {
  const std::vector<std::size_t> all = ascending_rows(results);
  std::vector<std::size_t> rows;
  for (const std::size_t row : {all.front(), all[(all.size() - 1) * 3 / 5], all.back()}) {
    if (rows.empty() || rows.back() != row) rows.push_back(row);
  }
  return rows;
}

class ComparePage {
 public:
  ComparePage(const Json& systems, std::span<const Fabric> fabrics)
      : systems_(systems), fabrics_(fabrics), rows_(ascending_rows(systems[0].at("results"))) {}

  [[nodiscard]] std::string title() const {
    std::string names = name(0);
    for (std::size_t system = 1; system < systems_.size(); ++system) {
      names += (system == 1 ? " against " : system + 1 < systems_.size() ? ", " : " and ") + name(system);
    }
    return names;
  }

  [[nodiscard]] Html answer(std::string_view type) const {
    Html sentences;
    Html cards;
    for (std::size_t other = 1; other < systems_.size(); ++other) {
      sentences += html("{} ", verdict(other));
      for (const std::size_t row : broken_down_rows(systems_[0]["results"])) cards += lead_card(other, row);
    }
    const std::string from = amount_text(at(0, rows_.front()));
    const std::string to = amount_text(at(0, rows_.back()));
    return html(R"(<p class="answer">{}</p><p class="note">Predicted by simulation: {} of {} on {}, {}{}.</p>)"
                R"(<div class="headlines">{}</div>)",
                sentences, text_in(at(0, 0), "collective"), type, counted(systems_[0].at("gpus").get<int>(), "GPU"),
                from == to ? "at " + to : fmt::format("from {} to {}", from, to), has("tokens") ? " on each" : "",
                cards);
  }

  [[nodiscard]] Html plots() const {
    const Axis amounts{.unit = has("tokens") ? Unit::none : Unit::bytes,
                       .scale = Scale::log,
                       .title = has("tokens") ? "tokens on each GPU" : "size"};
    Plot times{"Time", amounts, {.unit = Unit::seconds, .scale = Scale::log, .title = "time"}, {}, "Lower is better."};
    Plot rates{"Bus bandwidth", amounts, {.title = "GB/s"}, {}, "What each GPU sends in a second. Higher is better."};
    Plot ratios{
        "How many times as long as " + name(0), amounts, {}, {}, fmt::format("Above 1, {} is faster.", name(0))};
    for (std::size_t system = 0; system < systems_.size(); ++system) {
      const auto time = [&](std::size_t row) { return seconds_in(at(system, row)); };
      const auto tail = [&](std::size_t row) { return seconds_in(at(system, row), "p99_us"); };
      const auto rate = [&](std::size_t row) { return figure_in(at(system, row), "busbw_GBps"); };
      times.curves.push_back(curve(system, Unit::seconds, time));
      if (has("p99_us")) {
        times.curves.push_back(
            {name(system) + ", p99", colour_of_system(system), curve(system, Unit::seconds, tail).marks, Stroke::dots});
      }
      rates.curves.push_back(curve(system, Unit::none, rate));
      ratios.curves.push_back(curve(system, Unit::none, [&](std::size_t row) { return ratio(system, row); }));
    }
    ratios.curves.front().stroke = Stroke::dashes;
    return html(R"(<div class="pair">{}{}{}{}</div>)", times.section(), ratios.section(), rates.section(), breakdown());
  }

  [[nodiscard]] Html trust() const {
    Html lists;
    for (std::size_t system = 0; system < systems_.size(); ++system) {
      std::vector<std::pair<std::string, std::vector<std::size_t>>> runs;  // Of neighbouring rows with one note.
      for (const std::size_t row : rows_) {
        const std::string note = at(system, row).value(Json::json_pointer("/trust/note"), "not validated");
        if (runs.empty() || runs.back().first != note) runs.push_back({note, {}});
        runs.back().second.push_back(row);
      }
      Html items;
      for (const auto& [note, rows] : runs) {
        items += html("<li>{}{}: {}.</li>", amount_text(at(0, rows.front())),
                      rows.size() > 1 ? " to " + amount_text(at(0, rows.back())) : "", note);
      }
      lists += html("<h3>{}</h3><ul>{}</ul>",
                    legend_key("\u25cf", colour_of_system(system),
                               fmt::format("{} with {}", name(system), text_in(systems_[system], "library"))),
                    items);
    }
    return page_section("How far to trust it",
                        "The error of earlier predictions against measurements of the same kind.",
                        html(R"(<div class="card">{}</div>)", lists));
  }

  [[nodiscard]] TextTable table() const {
    TextTable table{"Every size", {{has("tokens") ? "tokens" : "size"}}};
    for (std::size_t system = 0; system < systems_.size(); ++system) {
      table.headings.insert(table.headings.end(), {{"time", false, name(system)}, {"GB/s"}, {"algorithm", true}});
      if (system > 0) table.headings.push_back({"ratio"});
    }
    for (const std::size_t row : rows_) {
      std::vector<std::string>& cells = table.rows.emplace_back(TextTable::Row{{amount_text(at(0, row))}}).cells;
      for (std::size_t system = 0; system < systems_.size(); ++system) {
        const Json& result = at(system, row);
        cells.insert(cells.end(), {format_quantity(seconds_in(result), Unit::seconds),
                                   fmt::format("{:.2f}", figure_in(result, "busbw_GBps")),
                                   result.value("algo", "") + " " + result.value("proto", "")});
        if (system > 0) cells.push_back(fmt::format("{:.2f}", ratio(system, row)));
      }
    }
    return table;
  }

 private:
  [[nodiscard]] const Json& at(std::size_t system, std::size_t row) const { return systems_[system]["results"][row]; }
  [[nodiscard]] bool has(const char* key) const { return at(0, 0).contains(key); }
  [[nodiscard]] std::string name(std::size_t system) const { return systems_[system].at("topology"); }
  [[nodiscard]] double ratio(std::size_t system, std::size_t row) const {
    const double first = seconds_in(at(0, row));
    return first > 0 ? seconds_in(at(system, row)) / first : 1;
  }

  [[nodiscard]] std::string verdict(std::size_t other) const {
    const auto [worst, best] = std::ranges::minmax(rows_, {}, [&](std::size_t row) { return ratio(other, row); });
    const auto lead = [&](std::size_t winner, std::size_t loser, double least, double most, std::size_t row) {
      const std::string from = least < same_speed ? "up to " : format_ratio(least) + " to ";
      const bool varies = format_ratio(least) != format_ratio(most);
      return fmt::format("{} is {}{} times as fast as {}{}.", name(winner), varies ? from : "", format_ratio(most),
                         name(loser), varies ? ", with its widest lead at " + amount_text(at(0, row)) : "");
    };
    const double least = ratio(other, worst);
    const double most = ratio(other, best);
    const std::string ahead = most < same_speed ? "" : lead(0, other, least, most, best);
    const std::string behind = 1 / least < same_speed ? "" : lead(other, 0, 1 / most, 1 / least, worst);
    if (ahead.empty() && behind.empty()) return fmt::format("{} and {} are about as fast.", name(0), name(other));
    return ahead.empty() || behind.empty() ? ahead + behind : ahead + " " + behind;
  }

  [[nodiscard]] Html lead_card(std::size_t other, std::size_t row) const {
    const double lead = ratio(other, row);
    const std::size_t winner = lead >= 1 ? 0 : other;
    const std::size_t loser = other - winner;
    const auto time = [&](std::size_t system) { return format_quantity(seconds_in(at(system, row)), Unit::seconds); };
    return headline(format_ratio(std::max(lead, 1 / lead)) + "\u00d7",
                    fmt::format("at {}: {} on {}, {} on {}", amount_text(at(0, row)), time(winner), name(winner),
                                time(loser), name(loser)));
  }

  [[nodiscard]] Plot::Curve curve(std::size_t system, Unit unit,
                                  const std::function<double(std::size_t)>& value) const {
    Plot::Curve curve{name(system), colour_of_system(system)};
    for (const std::size_t row : rows_) {
      curve.marks.push_back(
          {amount_of(at(system, row)), value(row), curve.colour,
           fmt::format("{}, {}: {}", curve.name, amount_text(at(system, row)), format_quantity(value(row), unit))});
    }
    return curve;
  }

  /// Latency and bandwidth overlap in a pipeline, so the busiest link's time counts as bandwidth, and the rest not.
  [[nodiscard]] Stack split(std::size_t system, std::size_t row) const {
    const Json& links = at(system, row).at("busiest_links");
    const double time = seconds_in(at(system, row));
    const double busy = links.empty() ? 0 : std::min(1.0, figure_in(links[0], "utilisation"));
    return {name(system),
            {{time * busy, Colour::violet, "bandwidth"}, {time * (1 - busy), Colour::muted, "latency"}},
            links.empty() ? ""
                          : fmt::format("busiest link: {} of {:.0f} GB/s, at work {:.0f}% of the time",
                                        plain_link_name(links[0], fabrics_[system]),
                                        figure_in(links[0], "capacity_GBps"), 100 * busy)};
  }

  [[nodiscard]] Html breakdown() const {
    Html groups;
    for (const std::size_t row : broken_down_rows(systems_[0]["results"])) {
      std::vector<Stack> stacks;
      for (std::size_t system = 0; system < systems_.size(); ++system) {
        if (at(system, row).contains("busiest_links")) stacks.push_back(split(system, row));
      }
      if (!stacks.empty())
        groups += html("<h3>{}</h3>{}", amount_text(at(0, row)), stacked_bars(stacks, Unit::seconds));
    }
    if (groups.markup.empty()) return {};
    return page_section("Where the time goes", "",
                        html(R"(<div class="card">{}<p class="note">{}{}</p></div>)", groups,
                             legend_key("\u25a0", Colour::violet, "bandwidth, or the message rate of a NIC"),
                             legend_key("\u25a0", Colour::muted, "latency and other waits")));
  }

  const Json& systems_;
  std::span<const Fabric> fabrics_;
  std::vector<std::size_t> rows_;  // From the smallest to the largest.
};

}  // namespace

std::string compare_page(const Json& systems, std::string_view type, std::span<const Fabric> fabrics) {
  const ComparePage page(systems, fabrics);
  std::vector<std::string> libraries;
  for (const Json& system : systems) libraries.push_back(system.at("library"));
  return systems_page(page.title(), html("{}{}{}{}{}{}", page.answer(type), page.plots(), fabrics_section(fabrics),
                                         page.trust(), assumptions_section(fabrics, libraries),
                                         folded("The table behind the curves", html_table(page.table()))));
}

}  // namespace tutti::cli
