#include "cli/plan/plan_page.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/json_fields.hpp"
#include "cli/pages/plot.hpp"
#include "cli/pages/system_sections.hpp"
#include "models/counted.hpp"
#include "models/evidence.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

/// A key of the document, as the page shows it.
struct Shown {
  const char* key;
  Colour colour;
  const char* words;
};

constexpr std::array<Shown, 5> time_parts = {{{"compute", Colour::green, "arithmetic"},
                                              {"memory", Colour::violet, "reading and writing memory"},
                                              {"launches", Colour::muted, "starting kernels"},
                                              {"communication", Colour::red, "communication that nothing hides"},
                                              {"bubble", Colour::brown, "waiting in the pipeline"}}};

constexpr std::array<Shown, 4> lead_causes = {{{"layout", Colour::brown, "a better layout"},
                                               {"disaggregation", Colour::pink, "disaggregation"},
                                               {"fabric", Colour::green, "the other fabric"},
                                               {"gpu", Colour::violet, "the other GPU"}}};

constexpr std::string_view layout_legend =
    "A layout says among how many GPUs it splits each matrix (TP), the batch (DP), the experts (EP) and the layers "
    "(PP).";

bool starts_lower(const Json& lead) {
  return lead.contains("ratio_to_simplest") && lead["ratio_to_simplest"] != lead.at("ratio");
}

Html bar_card(std::span<const Stack> stacks, Unit unit, const Html& note) {
  return html(R"(<div class="card">{}<p class="note">{}</p></div>)", stacked_bars(stacks, unit), note);
}

std::string collectives_error(const Topology& topology, Library library) {
  std::vector<ErrorRecord> records = error_records(topology);
  const std::string digest = digest_of(topology, library);
  std::erase_if(records,
                [&](const ErrorRecord& record) { return record.library != library || record.digest != digest; });
  if (records.empty()) return "no collective was measured on the system as it is described here";
  int points = 0;
  int fitted = 0;
  for (const ErrorRecord& record : records) {
    points += record.points;
    fitted += record.held_out ? 0 : record.points;
  }
  const auto [least, most] = std::ranges::minmax(records, {}, &ErrorRecord::median);
  return fmt::format(
      "its collectives were compared with {} on up to {} GPUs, and fitted to {} of them. "
      "By kind of job, the median error is {:.1f}% to {:.1f}%",
      counted(points, "measurement"), std::ranges::max(records, {}, &ErrorRecord::gpus).gpus, fitted,
      100 * least.median, 100 * most.median);
}

class PlanPage {
 public:
  explicit PlanPage(const Json& document)
      : document_(document), systems_(document.at("systems")), trains_(document.at("kind") == "training") {}

  [[nodiscard]] std::string title() const {
    return fmt::format("{} {}", trains_ ? "Training" : "Serving", text_in(document_.at("model"), "name"));
  }

  [[nodiscard]] Html answer(const PlanWords& words) const {
    Html cards;
    for (const Json& lead : document_.at("comparisons")) {
      cards +=
          headline(fmt::format("{:.2f}\u00d7", figure_in(lead, "ratio")),
                   fmt::format("{} over {}, each at its best", text_in(lead, "system"), text_in(lead, "reference")));
      if (!starts_lower(lead)) continue;
      cards += headline(
          fmt::format("{:.2f}\u00d7", figure_in(lead, "ratio_to_simplest")),
          fmt::format("{} over the simplest layout of {}", text_in(lead, "system"), text_in(lead, "reference")));
    }
    for_each_best([&](std::size_t, const std::string& name, const Json& best) {
      cards += headline(fmt::format("{:.0f}", figure_in(best, "tok_s_gpu")), "tokens a second for each GPU of " + name);
    });
    return html(R"({}<p class="note">{}. {}</p><div class="headlines">{}</div>)", sentences(words.verdicts),
                fmt::format("{}", fmt::join(words.setting, "; ")), words.trust, cards);
  }

  [[nodiscard]] Plot frontiers() const {
    const Axis speed{.title = "tokens a second for each user"};
    const Axis step{.unit = Unit::seconds, .scale = Scale::log, .title = "time for a step"};
    Plot plot{"The frontier of each system",
              trains_ ? step : speed,
              {.title = "tokens a second for each GPU"},
              {},
              trains_ ? "Each dot is a job size in its fastest layout. Up is cheaper, and left is sooner done."
                      : "Each dot is a layout and a batch size. Up is cheaper, and right is faster for a user."};
    plot.note += " A large dot is the system's best. Point at a dot for its layout.";
    for (const Json& system : systems_) {
      Plot::Curve curve{text_in(system, "name"), colour_of_system(plot.curves.size())};
      for (const Json& point : system.at(trains_ ? "jobs" : "frontier"))
        curve.marks.push_back(mark_of(point, curve.colour));
      if (!system.at("best").is_null()) plot.stressed.push_back(mark_of(system.at("best"), curve.colour));
      const auto starts_here = [&](const Json& lead) {
        return starts_lower(lead) && lead.at("reference") == system.at("name");
      };
      if (std::ranges::any_of(document_.at("comparisons"), starts_here) && !system.at("simplest").is_null()) {
        plot.labelled.push_back(mark_of(system["simplest"], curve.colour));
        plot.labelled.back().hover = "simplest layout";
      }
      if (system.at("projected") == true) curve.name += " (projected)";
      plot.curves.push_back(std::move(curve));
    }
    return plot;
  }

  [[nodiscard]] Html pictures() const {
    const auto any_has = [&](const char* key) {
      return std::ranges::any_of(systems_, [&](const Json& system) { return !system.at(key).empty(); });
    };
    Html leads;
    for (const Json& lead : document_.at("comparisons")) leads += causes(lead);
    return html(R"(<div class="pair"><div>{}{}</div><div>{}{}</div></div>)",
                any_has("frontier") ? frontiers().section() : Html{}, any_has("best") ? breakdown() : Html{}, leads,
                any_has("best") ? costs() : Html{});
  }

  [[nodiscard]] Html trust(const PlanWords& words, std::span<const Fabric> fabrics,
                           std::optional<Library> library) const {
    Html items = html("<li>{}</li>", words.trust);
    for (const Fabric& fabric : fabrics) {
      const Topology& topology = fabric.topology();
      items += html("<li>{}: {}.</li>", topology.name,
                    collectives_error(topology, library.value_or(topology.default_library())));
    }
    for (const Json& note : document_.at("notes")) items += html("<li>Note: {}.</li>", note.get<std::string>());
    return page_section("How far to trust it", "", html(R"(<div class="card"><ul>{}</ul></div>)", items));
  }

 private:
  /// The verdicts that compare systems come first, and stand out. An indented one adds to the one before it.
  [[nodiscard]] Html sentences(const std::vector<std::string>& lines) const {
    Html paragraphs;
    std::size_t leading = std::max<std::size_t>(document_.at("comparisons").size(), 1);
    for (const std::string& line : lines) {
      const bool leads = leading > 0 && !line.starts_with(' ');
      if (leads) --leading;
      paragraphs += html(R"(<p class="{}">{}</p>)", leads ? "answer" : "detail", line);
    }
    return paragraphs;
  }

  void for_each_best(const std::function<void(std::size_t, const std::string&, const Json&)>& visit) const {
    for (std::size_t index = 0; index < systems_.size(); ++index) {
      const Json& best = systems_[index].at("best");
      if (!best.is_null()) visit(index, text_in(systems_[index], "name"), best);
    }
  }

  static std::string layout_of(const Json& point) {
    return fmt::format("{} on {}", text_in(point, "layout"), counted_in(point, "gpus", "GPU"));
  }

  [[nodiscard]] Mark mark_of(const Json& point, Colour colour) const {
    const double x = figure_in(point, trains_ ? "step_s" : "tok_s_user");
    const double y = figure_in(point, "tok_s_gpu");
    return {
        x, y, colour,
        fmt::format("{}\n{:.0f} tok/s/GPU at {:.1f} {}", layout_of(point), y, x, trains_ ? "s a step" : "tok/s/user")};
  }

  [[nodiscard]] Html breakdown() const {
    std::vector<Stack> stacks;
    Html keys;
    for_each_best([&](std::size_t, const std::string& name, const Json& best) {
      const Json& split = best.at(trains_ ? "step_split_s" : "tpot_split_ms");
      Stack& stack = stacks.emplace_back(Stack{name, {}, layout_of(best)});
      for (const Shown& part : time_parts) {
        if (!split.contains(part.key)) continue;
        stack.parts.push_back({figure_in(split, part.key) * (trains_ ? 1 : 1e-3), part.colour, part.words});
        if (stacks.size() == 1) keys += legend_key("\u25a0", part.colour, part.words);
      }
    });
    return page_section(trains_ ? "Where a step's time goes" : "Where a token's time goes", "",
                        bar_card(stacks, Unit::seconds, html("{}<br>{}", keys, layout_legend)));
  }

  /// Each bar is the one before it with what one more change adds.
  static Html causes(const Json& lead) {
    const Json& start = lead.at("start");
    std::vector<Stack> stacks = {{text_in(lead, "reference"),
                                  {{figure_in(start, "tok_s_gpu"), Colour::muted, "at first"}},
                                  text_in(start, "layout")}};
    double before = figure_in(start, "tok_s_gpu");
    for (const Json& factor : lead.at("factors")) {
      const Shown& cause =
          *std::ranges::find_if(lead_causes, [&](const Shown& each) { return factor.at("cause") == each.key; });
      const double after = figure_in(factor, "tok_s_gpu");
      stacks.push_back({fmt::format("+ {}", cause.words),
                        {{std::min(before, after), Colour::muted, "before"},
                         {std::max(0.0, after - before), cause.colour, cause.words}},
                        fmt::format("{:.2f}\u00d7, with {}", figure_in(factor, "factor"), text_in(factor, "layout"))});
      before = after;
    }
    return page_section("Where the lead of " + text_in(lead, "system") + " comes from", "",
                        bar_card(stacks, Unit::none,
                                 html("Tokens a second for each GPU, as one thing after another changes. "
                                      "The last bar is {}.",
                                      text_in(lead, "system"))));
  }

  [[nodiscard]] Html costs() const {
    std::vector<Stack> dollars;
    std::vector<Stack> power;
    for_each_best([&](std::size_t index, const std::string& name, const Json& best) {
      const Json& system = systems_[index];
      dollars.push_back(
          {name,
           {{1e6 / figure_in(best, "usd_per_million_tokens"), colour_of_system(index), "tokens"}},
           fmt::format("at ${:.2f} for a GPU-hour, ${:.3f} for a million tokens", figure_in(system, "usd_per_gpu_hour"),
                       figure_in(best, "usd_per_million_tokens"))});
      power.push_back({name,
                       {{figure_in(best, "tok_s_mw"), colour_of_system(index), "tokens a second"}},
                       fmt::format("at {:.2f} kW for a GPU, all in", figure_in(system, "watts_per_gpu") / 1e3)});
    });
    return page_section(
        "Cost and power", "",
        html(R"(<div class="card"><h3>Tokens for a dollar</h3>{}<h3>Tokens a second for a megawatt</h3>{})"
             R"(<p class="note">Longer is better. Set your own with --price and --power.</p></div>)",
             stacked_bars(dollars, Unit::none), stacked_bars(power, Unit::none)));
  }

  const Json& document_;
  const Json& systems_;
  bool trains_;
};

}  // namespace

std::string plan_page(const Json& document, const PlanWords& words, std::span<const Fabric> fabrics,
                      std::optional<Library> library) {
  const PlanPage page(document);
  std::vector<std::string> libraries;
  for (const Fabric& fabric : fabrics)
    libraries.emplace_back(name_of(library.value_or(fabric.topology().default_library())));
  Html tables;
  for (const TextTable& table : words.tables) tables += html_table(table);
  return systems_page(page.title(),
                      html("{}{}{}{}{}{}", page.answer(words), page.pictures(), fabrics_section(fabrics), tables,
                           page.trust(words, fabrics, library), assumptions_section(fabrics, libraries, true)));
}

std::string frontier_picture(const Json& document) {
  const PlanPage page(document);
  Plot plot = page.frontiers();
  plot.title = page.title() + ", as predicted";
  for (Plot::Curve& curve : plot.curves) {  // An image shows no hover text.
    for (Mark& mark : curve.marks) mark.hover.clear();
  }
  return plot.svg_file();
}

}  // namespace tutti::cli
