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

Html page_section(std::string_view title, std::string_view note, const Html& content);
/// Shows `content` after a click on `summary`.
Html folded(std::string_view summary, const Html& content);

/// A picture of each.
Html fabrics_section(std::span<const Fabric> fabrics);
/// The values of the topologies with their origins: the hardware's, the costs of `libraries`, and with `for_plan` all
/// that only plans read.
Html assumptions_section(std::span<const Fabric> fabrics, std::span<const std::string> libraries,
                         bool for_plan = false);

std::string systems_page(std::string_view title, const Html& body);

}  // namespace tutti::cli
