#include "cli/tuning/tuning_page.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "cli/number_text.hpp"
#include "cli/pages/chart.hpp"
#include "cli/tuning/tuning_tables.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

constexpr std::string_view tuning_style = R"(
.tuned td { vertical-align: top; }
.tuned th, .tuned td { padding-inline: 8px; }
.tuned td.text:last-child { white-space: normal; min-width: 240px; }
.tuned figure { margin-top: 10px; padding: 12px; }
.tuned .chart { min-width: 760px; }
.tuned figure .note { margin: 6px 0 0; }
nav p { margin: 4px 0; } nav a { display: inline-block; margin-left: 12px; }
)";

constexpr double plot_width = 1000;
constexpr std::array algorithm_colours = {Colour::blue,  Colour::red,   Colour::teal, Colour::violet,
                                          Colour::green, Colour::brown, Colour::pink, Colour::amber};

Stroke stroke_of(Protocol protocol) {
  if (protocol == Protocol::simple) return Stroke::solid;
  return protocol == Protocol::ll ? Stroke::dots : Stroke::dashes;
}

/// Colours algorithms in the order in which they appear.
class Palette {
 public:
  void add(const tuning::Section& section) {
    for (const tuning::Curve& curve : section.curves) {
      if (curve.recipe && std::ranges::count(names_, curve.recipe->algorithm) == 0) {
        names_.push_back(curve.recipe->algorithm);
      }
    }
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool repeats_colours() const { return names_.size() > algorithm_colours.size(); }
  [[nodiscard]] Colour colour_of(const std::string& algorithm) const {
    return algorithm_colours.at((std::ranges::find(names_, algorithm) - names_.begin()) % algorithm_colours.size());
  }

 private:
  std::vector<std::string> names_;
};

/// The charts of one section.
class SectionPlot {
 public:
  /// An algorithm has one colour on the whole page, as long as there are enough.
  SectionPlot(const tuning::Section& section, const Palette& page) : section_(section) {
    own_.add(section);
    palette_ = page.repeats_colours() ? own_ : page;
    std::vector<double> sizes;
    std::vector<double> times;
    for (const tuning::Curve& curve : section.curves) {
      for (const Mark& mark : marks_of(curve)) {
        sizes.push_back(mark.x);
        times.push_back(mark.y);
        sizes_.insert(static_cast<Bytes>(mark.x));
      }
    }
    size_axis_ = Axis::around(Unit::bytes, Scale::log, sizes);
    time_axis_ = Axis::around(Unit::seconds, Scale::log, times);
    time_axis_.title = "time";
    for (const tuning::Range& range : section.ranges) {
      if (!sizes_.empty() && range.from > *sizes_.begin()) sizes_.insert({range.from - 1, range.from});
    }
  }

  [[nodiscard]] Html figure() const {
    if (sizes_.empty()) return {};
    const std::vector<Mark> gains = gain_marks();
    return html(R"(<figure class="card scrolls">{}{}<p class="note">{}</p></figure>)", time_chart(gains.empty()),
                gains.empty() ? Html{} : gain_chart(gains), legend());
  }

 private:
  static Mark mark_at(Bytes size, double value) { return {static_cast<double>(size), value}; }

  /// A log axis has no place for size 0.
  static std::vector<Mark> marks_of(const tuning::Curve& curve) {
    std::vector<Mark> marks;
    for (const tuning::Curve::Point& point : curve.points) {
      if (point.size > 0) marks.push_back(mark_at(point.size, point.time.count()));
    }
    return marks;
  }

  [[nodiscard]] const tuning::Curve* fastest_at(Bytes size) const {
    const tuning::Curve* fastest = nullptr;
    for (const tuning::Curve& curve : section_.curves) {
      const std::optional<Seconds> time = curve.recipe ? curve.time_at(size) : std::nullopt;
      if (time && (fastest == nullptr || *time < *fastest->time_at(size))) fastest = &curve;
    }
    return fastest;
  }

  /// In stretches, each in the colour of the curve that it follows.
  void add_envelope(Chart& chart) const {
    std::vector<std::pair<const tuning::Curve*, std::vector<Mark>>> stretches;
    for (const Bytes size : sizes_) {
      const tuning::Curve* fastest = fastest_at(size);
      const bool goes_on = !stretches.empty() && stretches.back().first == fastest;
      if (fastest == nullptr) {
        stretches.push_back({nullptr, {}});
        continue;
      }
      const Mark mark = mark_at(size, fastest->time_at(size)->count());
      if (!stretches.empty()) stretches.back().second.push_back(mark);
      if (!goes_on) stretches.push_back({fastest, {mark}});
    }
    for (const auto& [curve, path] : stretches) {
      if (curve == nullptr || path.size() < 2) continue;
      chart.add_curve(path, palette_.colour_of(curve->recipe->algorithm), Stroke::bold,
                      "fastest: " + curve->recipe->text());
    }
  }

  void add_thresholds(Chart& chart) const {
    for (const tuning::Range& range : section_.ranges) {
      if (!range.doubt) continue;
      chart.add_band({static_cast<double>(range.doubt->least), 0, Colour::amber, doubt_text(*range.doubt)},
                     static_cast<double>(range.doubt->most));
    }
    for (const tuning::Range& range : section_.ranges) {
      const auto size = static_cast<double>(range.from);
      if (size <= size_axis_.least || size >= size_axis_.most) continue;
      const tuning::Range* before = section_.range_of(range.from - 1);
      const std::string hover =
          fmt::format("{}: {} to {}\n{}", format_size(range.from), before ? before->choice.text() : "the default",
                      range.choice.text(), range.reason);
      chart.add_band({size, 0, range.doubt ? Colour::amber : Colour::ink, hover}, size);
    }
  }

  [[nodiscard]] Html time_chart(bool labels_sizes) const {
    Chart chart(size_axis_, time_axis_, {plot_width, 340, labels_sizes});
    add_thresholds(chart);
    add_envelope(chart);
    if (const tuning::Curve* usual = section_.curve_of(std::nullopt)) {  // Wide, since it lies under another curve.
      chart.add_curve(marks_of(*usual), Colour::muted, Stroke::bold, "the library's default");
    }
    for (const tuning::Curve& curve : section_.curves) {
      if (!curve.recipe) continue;
      chart.add_curve(marks_of(curve), palette_.colour_of(curve.recipe->algorithm), stroke_of(curve.recipe->protocol),
                      curve.recipe->text());
    }
    for (const tuning::Range& range : section_.ranges) {
      chart.add_caption(static_cast<double>(range.from), static_cast<double>(range.to), range.choice.text());
    }
    return chart.svg("Time by size");
  }

  /// The default's time over that of the table's choice, where both are known.
  [[nodiscard]] std::vector<Mark> gain_marks() const {
    std::vector<Mark> gains;
    const tuning::Curve* usual = section_.curve_of(std::nullopt);
    if (usual == nullptr) return gains;
    for (const tuning::Curve::Point& point : usual->points) {
      const tuning::Range* range = point.size > 0 ? section_.range_of(point.size) : nullptr;
      const tuning::Curve* chosen = range != nullptr ? section_.curve_of(range->choice) : nullptr;
      const Seconds time = chosen != nullptr ? chosen->time_at(point.size).value_or(Seconds(0)) : Seconds(0);
      if (time <= Seconds(0)) continue;
      Mark& gain = gains.emplace_back(mark_at(point.size, point.time / time - 1));
      gain.colour = palette_.colour_of(range->choice.algorithm);
      gain.hover = fmt::format("{}: {} with {}", format_size(point.size), signed_percent(gain.y), range->choice.text());
    }
    return gains;
  }

  [[nodiscard]] Html gain_chart(const std::vector<Mark>& gains) const {
    constexpr double least_reach = 0.1;  // Lest noise fill the chart.
    std::vector<double> values = {least_reach};
    for (const Mark& gain : gains) values.push_back(gain.y);
    Axis axis = Axis::around(Unit::fraction, Scale::linear, values);
    axis.title = "gain";
    Chart chart(size_axis_, axis, {plot_width, 110});
    add_thresholds(chart);
    chart.add_bars(gains, 5);
    return chart.svg("Gain over the library's default by size");
  }

  [[nodiscard]] Html legend() const {
    Html keys;
    for (const std::string& name : own_.names()) keys += legend_key("\u25cf", palette_.colour_of(name), name);
    for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
      keys += legend_key(stroke_of(protocol), Colour::muted, name_of(protocol));
    }
    keys += legend_key(Stroke::bold, Colour::blue, "fastest, in its own colour");
    if (section_.curve_of(std::nullopt) != nullptr) keys += legend_key(Stroke::bold, Colour::muted, "default");
    keys += legend_key("\u2502", Colour::ink, "threshold");
    if (std::ranges::any_of(section_.ranges, [](const tuning::Range& range) { return range.doubt.has_value(); })) {
      keys += legend_key("\u25ae", Colour::amber, "where an unstable one may lie");
    }
    return keys;
  }

  const tuning::Section& section_;
  Palette own_;
  Palette palette_;
  std::set<Bytes> sizes_;  // Where a curve has a point, and both sides of each threshold.
  Axis size_axis_;
  Axis time_axis_;
};

std::string tuning_note(const tuning::Table& table) {
  if (table.basis == tuning::Basis::unknown)
    return "The table does not say whether its times are predicted or measured.";
  return fmt::format(
      "Times are {}, for {} {}{}{}. Margin and gain say how much longer the runner-up and the library's default take "
      "than the choice. Point at a curve, a threshold or a bar for its details.",
      table.basis == tuning::Basis::measured ? "measured" : "predicted", name_of(table.type), name_of(table.op),
      table.graph ? " in a graph" : "", table.direct ? " with direct access to buffers" : "");
}

}  // namespace

std::string tuning_page(const tuning::Table& table) {
  Palette palette;
  for (const tuning::TunedJob& job : table.jobs) {
    for (const tuning::Section& section : job.sections) palette.add(section);
  }
  Html contents;
  Html sections;
  int number = 0;
  for (const tuning::TunedJob& job : table.jobs) {
    Html links;
    for (const tuning::Section& section : job.sections) {
      links += html(R"( <a href="#tuned-{}">{}</a>)", ++number, name_of(section.collective));
      sections += html(R"(<div class="tuned" id="tuned-{}">{}{}</div>)", number, html_table(ranges_table(job, section)),
                       SectionPlot(section, palette).figure());
    }
    contents += html("<p>{}:{}</p>", job.shape.text(), links);
  }
  const std::string& system = table.system.topology.empty() ? table.system.device : table.system.topology;
  return html_page(
      fmt::format("Tuning table for {}{}", name_of(table.library), system.empty() ? "" : " on " + system),
      fmt::format("{}{}", chart_style, tuning_style),
      html(R"(<p class="note">{}</p><nav>{}</nav>{})", tuning_note(table), number > 1 ? contents : Html{}, sections));
}

}  // namespace tutti::cli
