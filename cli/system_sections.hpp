#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/chart.hpp"
#include "models/fabric.hpp"

// What the pages that compare systems share.
namespace tutti::cli {

/// A system's colour is that of its place among the page's.
Colour colour_of_system(std::size_t index);

/// As in "2.4" and "12".
std::string format_ratio(double ratio);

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

  [[nodiscard]] Chart chart(Chart::Frame frame) const;
  /// With the title, the legend and the note.
  [[nodiscard]] Html section() const;
};

Html page_section(std::string_view title, std::string_view note, const Html& content);
/// Shows `content` after a click on `summary`.
Html folded(std::string_view summary, const Html& content);

/// A picture of each.
Html fabrics_section(std::span<const Fabric> fabrics);
/// Every value of the topologies with its origin. Of the libraries' costs it has only those of `libraries`.
Html assumptions_section(std::span<const Fabric> fabrics, std::span<const std::string> libraries);

std::string systems_page(std::string_view title, const Html& body);

}  // namespace tutti::cli
