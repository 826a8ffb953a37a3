#include "cli/accuracy/accuracy_page.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "cli/accuracy/accuracy_tables.hpp"
#include "cli/number_text.hpp"
#include "cli/pages/chart.hpp"
#include "models/counted.hpp"

namespace tutti::cli {
namespace {

constexpr std::string_view page_style = R"(
.scatter svg { max-width: 560px; margin: 0 auto; }
.scatter circle { fill-opacity: .55; }
.scatter .chart circle:not(:hover) { stroke: none; }
.scatter .note { margin: 6px 0 0; text-align: center; }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(280px, 100%), 1fr)); gap: 12px; }
.gallery figure { display: flex; flex-direction: column; padding: 10px 8px 8px; scroll-margin: 25vh; }
.gallery figure:target { outline: 2px solid var(--blue); }
figcaption { flex: 1; padding: 0 4px 4px; font-size: 13px; }
figcaption b { font-weight: 600; }
figcaption small { display: block; color: var(--muted); font-size: 12px; }
.score { float: right; margin-left: 8px; }
.score .key { margin: 0; }
h2 a { float: right; font-size: 13px; font-weight: 400; }
)";

constexpr double fair_error = 0.10;
constexpr double poor_error = 0.25;
constexpr double longest_error_bar = 0.5;  // The same in every chart, so that they compare at a glance.
constexpr std::array<Colour, band_count> band_colours = {Colour::blue, Colour::amber, Colour::teal};
constexpr std::string_view dot_symbol = "\u25cf";
constexpr std::string_view bar_symbol = "\u25ae";
constexpr std::string_view line_symbol = "\u2501";

Colour colour_of_error(double error) {
  if (std::abs(error) <= fair_error) return Colour::teal;
  return std::abs(error) <= poor_error ? Colour::amber : Colour::red;
}

std::string hover_text(const Scored& point) {
  return fmt::format("{}: {}\nmeasured {}\npredicted {}{}", format_size(point.measured.size),
                     signed_percent(point.signed_error()), format_quantity(point.measured.time.count(), Unit::seconds),
                     format_quantity(point.predicted.count(), Unit::seconds),
                     point.choice.empty() ? "" : " with " + point.choice);
}

Axis time_axis(std::span<const Series> shown) {
  std::vector<double> times;
  for (const Series& series : shown) {
    for (const Scored& point : series.points) {
      times.insert(times.end(), {point.measured.time.count(), point.predicted.count()});
    }
  }
  return Axis::around(Unit::seconds, Scale::log, times);
}

Html headlines(const Accuracy& accuracy) {
  const ErrorFigures& all = accuracy.overall.all;
  Html cards = headline(percent(all.median), "median error");
  cards += headline(percent(all.p90), "90th percentile");
  cards += headline(signed_percent(all.bias), "bias");
  cards += headline(std::to_string(all.points), fmt::format("times in {} series", accuracy.series.size()));
  return html(R"(<p class="note">{}</p><div class="headlines">{}</div>)", error_definition, cards);
}

Html scatter(const Accuracy& accuracy) {
  std::vector<Mark> marks;
  for (const Series& series : accuracy.series) {
    const std::string name = series.setup().topology + " " + job_label(series.setup()) + "\n";
    for (const Scored& point : series.points) {
      marks.push_back({point.measured.time.count(), point.predicted.count(),
                       band_colours.at(band_of(point.measured.size)), name + hover_text(point)});
    }
  }
  std::ranges::reverse(marks);  // The worst series go on top.

  Axis measured = time_axis(accuracy.series);
  Axis predicted = measured;
  measured.title = "measured";
  predicted.title = "predicted";
  Chart chart(measured, predicted, {400, 305});
  chart.add_dots(marks, marks.size() > 300 ? 1.5 : 3);
  chart.add_line(std::vector<Mark>{{measured.least, measured.least}, {measured.most, measured.most}}, Colour::ink,
                 true);

  Html legend;
  for (std::size_t band = 0; band < band_count; ++band) {
    legend += legend_key(dot_symbol, band_colours.at(band), band_names.at(band));
  }
  constexpr std::string_view title = "Predicted against measured";
  return html(R"(<section><h2>{}</h2><div class="card scatter">{}<p class="note">{}</p></div></section>)", title,
              chart.svg(title), legend);
}

Html series_charts(const Series& series) {
  std::vector<double> sizes;
  std::vector<Mark> measured;
  std::vector<Mark> predicted;
  std::vector<Mark> errors;
  for (const Scored& point : series.points) {
    const double size = sizes.emplace_back(static_cast<double>(point.measured.size));
    const std::string hover = hover_text(point);
    measured.push_back({size, point.measured.time.count(), Colour::ink, hover});
    predicted.push_back({size, point.predicted.count()});
    errors.push_back({size, point.signed_error(), colour_of_error(point.signed_error()), hover});
  }
  const Axis size_axis = Axis::around(Unit::bytes, Scale::log, sizes);
  Chart time_chart(size_axis, time_axis({&series, 1}), {280, 140, false});
  time_chart.add_dots(measured, 2.4);
  time_chart.add_line(predicted, Colour::blue);
  Chart error_chart(size_axis, {Unit::fraction, Scale::linear, -longest_error_bar, longest_error_bar}, {280, 72});
  error_chart.add_bars(errors, 4);
  return html("{}{}", time_chart.svg("Time by size"), error_chart.svg("Signed error by size"));
}

Html series_card(const Series& series, const std::string& anchor) {
  const Html score = legend_key(dot_symbol, colour_of_error(series.figures.median), percent(series.figures.median));
  return html(R"(<figure class="card" id="{}"><figcaption><b>{}</b>)"
              R"(<div><b class="score" title="median error">{}</b><small>{}</small></div></figcaption>{}</figure>)",
              anchor, job_label(series.setup()), score, variant_label(series.setup()), series_charts(series));
}

Html gallery_legend() {
  const auto share = [](double fraction) { return format_quantity(fraction, Unit::fraction); };
  Html keys = legend_key(dot_symbol, Colour::ink, "measured");
  keys += legend_key(line_symbol, Colour::blue, "predicted");
  keys += legend_key(bar_symbol, Colour::teal, "error within " + share(fair_error));
  keys += legend_key(bar_symbol, Colour::amber, "within " + share(poor_error));
  keys += legend_key(bar_symbol, Colour::red, "beyond, cut off at " + share(longest_error_bar));
  return keys;
}

/// The topology's series as indices, with like jobs side by side.
std::vector<std::size_t> series_on(const Accuracy& accuracy, const std::string& topology) {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < accuracy.series.size(); ++index) {
    if (accuracy.series[index].setup().topology == topology) indices.push_back(index);
  }
  std::ranges::stable_sort(indices, {}, [&](std::size_t index) {
    const Measurement& setup = accuracy.series[index].setup();
    return std::tuple(setup.call.collective, setup.ranks, setup.nodes, variant_label(setup));
  });
  return indices;
}

Html topology_section(const Accuracy& accuracy, std::size_t index) {
  const Breakdown& topology = accuracy.topologies[index];
  Html cards;
  for (const std::size_t series : series_on(accuracy, topology.name)) {
    cards += series_card(accuracy.series[series], series_anchor(series));
  }
  return html(R"(<section id="{}"><h2><a href="#top">top</a>{}</h2>)"
              R"(<p class="note">{}: median error {}, p90 {}, bias {}. Each chart gives its own median.<br>{}</p>)"
              R"(<div class="gallery">{}</div></section>)",
              topology_anchor(index), topology.name, counted(topology.all.points, "point"),
              percent(topology.all.median), percent(topology.all.p90), signed_percent(topology.all.bias),
              gallery_legend(), cards);
}

}  // namespace

std::string accuracy_page(const Accuracy& accuracy, std::string_view title) {
  if (accuracy.series.empty()) return html_page(title, "", html("<p>No measurement was scored.</p>"));
  Html body = headlines(accuracy);
  body += html_table(topology_table(accuracy));
  body += html(R"(<div class="pair"><div>{}{}</div>{}</div>)", html_table(band_table(accuracy)),
               html_table(collective_table(accuracy)), scatter(accuracy));
  body += html_table(worst_series_table(accuracy));
  if (accuracy.forced.sizes > 0) body += html_table(forced_table(accuracy.forced));
  for (std::size_t index = 0; index < accuracy.topologies.size(); ++index) body += topology_section(accuracy, index);
  return html_page(title, fmt::format("{}{}", chart_style, page_style), body);
}

}  // namespace tutti::cli
