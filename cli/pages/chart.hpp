#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/pages/axis.hpp"
#include "cli/pages/html.hpp"

namespace tutti::cli {

/// The page's colours, which change with its theme.
enum class Colour : std::uint8_t { ink, muted, blue, teal, amber, red, violet, green, pink, brown };
enum class Stroke : std::uint8_t { solid, dashes, dots, bold };

/// The CSS class that sets `currentColor` to it.
const char* class_of(Colour colour);

struct Mark {
  double x = 0;
  double y = 0;
  Colour colour = Colour::ink;
  std::string hover = {};
};

/// An inline SVG that scales to its container's width. What is added later is drawn on top.
class Chart {
 public:
  struct Frame {
    double width = 0;  ///< In pixels, at the size where its text is as large as intended.
    double height = 0;
    bool labels_x = true;  ///< False above another chart with the same x axis.
  };

  Chart(Axis x, Axis y, Frame frame);

  void add_line(std::span<const Mark> path, Colour colour, bool dashed = false);
  /// A line that stands out and shows `hover` when pointed at.
  void add_curve(std::span<const Mark> path, Colour colour, Stroke stroke, std::string_view hover);
  /// Over the whole height, from `start.x` to `end_x`, and at least a line wide.
  void add_band(const Mark& start, double end_x);
  /// Along the top, centred between two values of x. It is left out where it does not fit.
  void add_caption(double start_x, double end_x, std::string_view text);
  /// Writes the mark's hover text below it.
  void add_label(const Mark& mark);
  void add_dots(std::span<const Mark> marks, double radius);
  /// From y = 0 to each mark.
  void add_bars(std::span<const Mark> marks, double width);

  /// `description` is for screen readers.
  [[nodiscard]] Html svg(std::string_view description) const;
  /// What is inside that element.
  [[nodiscard]] Html drawing() const;

 private:
  [[nodiscard]] double pixel_x(double value) const;
  [[nodiscard]] double pixel_y(double value) const;
  [[nodiscard]] Html points_of(std::span<const Mark> path) const;
  [[nodiscard]] Html axes() const;

  Axis x_;
  Axis y_;
  Frame frame_;
  double left_;
  double bottom_;
  Html drawing_;
};

/// One bar of stacked_bars.
struct Stack {
  struct Part {
    double value = 0;
    Colour colour = Colour::ink;
    std::string name = {};
  };

  std::string label;
  std::vector<Part> parts;
  std::string remark = {};
};

/// Lying bars on one scale, each with its total.
Html stacked_bars(std::span<const Stack> stacks, Unit unit);

/// One entry of a legend, such as a dot and "measured".
Html legend_key(std::string_view symbol, Colour colour, std::string_view meaning);
/// The same for a curve.
Html legend_key(Stroke stroke, Colour colour, std::string_view meaning);

/// The CSS that a page with charts needs.
extern const std::string_view chart_style;

}  // namespace tutti::cli
