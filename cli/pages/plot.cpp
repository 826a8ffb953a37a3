#include "cli/pages/plot.hpp"

namespace tutti::cli {

Chart Plot::chart(Chart::Frame frame) const {
  const auto around = [&](const Axis& wanted, double Mark::*field) {
    std::vector<double> values;
    for (const Curve& curve : curves) {
      for (const Mark& mark : curve.marks) values.push_back(mark.*field);
    }
    Axis axis = Axis::around(wanted.unit, wanted.scale, values);
    axis.title = wanted.title;
    return axis;
  };
  Chart chart(around(x, &Mark::x), around(y, &Mark::y), frame);
  for (Curve curve : curves) {
    chart.add_curve(curve.marks, curve.colour, curve.stroke, curve.name);
    for (Mark& mark : curve.marks) mark.colour = curve.colour;
    if (curve.stroke == Stroke::solid) chart.add_dots(curve.marks, 2.2);
  }
  chart.add_dots(stressed, 5);
  chart.add_dots(labelled, 3.5);
  for (const Mark& mark : labelled) chart.add_label(mark);
  return chart;
}

Html Plot::section() const {
  Html keys;
  for (const Curve& curve : curves) {
    if (!curve.name.empty()) keys += legend_key(curve.stroke, curve.colour, curve.name);
  }
  return page_section(title, "",
                      html(R"(<figure class="card plot">{}<p class="note">{}</p><p class="note">{}</p></figure>)",
                           chart({450, 280}).svg(title), keys, note));
}

std::string Plot::svg_file() const {
  constexpr double width = 640;
  constexpr double height = 300;
  constexpr double heading = 28;
  Html names;
  for (const Curve& curve : curves) {
    names += html(R"(<tspan class="{}" dx="14">{}</tspan>)", class_of(curve.colour), curve.name);
  }
  constexpr std::string_view style = R"(.curve.solid { stroke-width: 2; }
.names, .names tspan { fill: currentColor; font-size: 13px; font-weight: 600; }
)";
  return svg_document(
      width, heading + height, fmt::format("{}{}", chart_style, style),
      html(
          R"svg(<text class="names ink" x="12" y="20">{}{}</text><g class="chart" transform="translate(0 {})">{}</g>)svg",
          title, names, heading, chart({width, height - 4}).drawing()));
}

}  // namespace tutti::cli
