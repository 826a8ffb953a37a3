#pragma once

#include <string>
#include <vector>

#include "cli/pages/chart.hpp"

namespace tutti::cli {

/// Named curves on axes that suit them.
struct Plot {
  struct Curve {
    std::string name;  ///< Without one, the legend leaves it out.
    Colour colour = Colour::ink;
    std::vector<Mark> marks = {};
    Stroke stroke = Stroke::solid;  ///< Only a solid one shows its marks.
  };

  std::string title;
  Axis x;  ///< The ranges of both come from the curves.
  Axis y;
  std::vector<Curve> curves = {};
  std::string note = {};
  std::vector<Mark> stressed = {};
  std::vector<Mark> labelled = {};  ///< Their hover text always shows.

  [[nodiscard]] Chart chart(Chart::Frame frame) const;
  /// With the title, the legend and the note.
  [[nodiscard]] Html section() const;
  /// A document of its own, with the title and the names.
  [[nodiscard]] std::string svg_file() const;
};

}  // namespace tutti::cli
