#include "cli/pages/system_sections.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "cli/pages/fabric_picture.hpp"
#include "models/counted.hpp"
#include "models/llm/planning_paths.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

constexpr std::string_view systems_style = R"(
.answer { font-size: 19px; line-height: 1.4; margin: 14px 0 8px; max-width: 60em; }
.detail { margin: 4px 0; } .detail + .note { margin-top: 8px; }
.headlines { grid-template-columns: repeat(auto-fit, minmax(min(160px, 100%), 1fr)); }
h3 { font-size: 15px; margin: 0 0 6px; }
.card + .card:not(.headlines *) { margin-top: 12px; }
.stacks + h3 { margin-top: 10px; }
.plot .curve.solid { stroke-width: 2; }
.plot .note, .card > .note:last-child { margin: 6px 0 0; }
figure.scrolls { padding: 12px; }
figure.scrolls > :not(svg) { position: sticky; left: 0; }
ul { margin: 0 0 6px; padding-left: 20px; }
details { margin-top: 12px; } summary { cursor: pointer; color: var(--blue); }
details h2 { margin-top: 12px; }
@media (max-width: 480px) { .plot .chart text { font-size: 12px; } .answer { font-size: 17px; } }
@media print { body { background: none; } .card { break-inside: avoid; } .fabric { min-width: 0; }
  .stack i { print-color-adjust: exact; } }
)";

std::string job_of(const Fabric& fabric) {
  const Seat& last = fabric.seats().back();
  const std::string job = fmt::format("{} in {}", counted(fabric.ranks(), "GPU"), counted(last.node + 1, "node"));
  const bool is_switched = fabric.topology().nvlink && !fabric.nvlink_is_mesh();
  return is_switched ? fmt::format("{} and {}", job, counted(last.domain + 1, "NVLink domain")) : job;
}

bool is_for_plans(std::string_view key) {
  return std::ranges::count(llm::planning_paths, key) > 0;
}

bool plays_a_part(std::string_view key, std::span<const std::string> libraries, bool for_plan) {
  constexpr std::array<std::string_view, 5> labels = {"name", "description", "nodes", "projected", "schema"};
  if (std::ranges::count(labels, key) > 0 || key.find("validated") != std::string_view::npos) return false;
  if (is_for_plans(key)) return for_plan;
  const auto is_used = [&](std::string_view library) { return std::ranges::count(libraries, library) > 0; };
  const auto [section, rest] = cut(key, ".");
  if (section == "moe") return for_plan || is_used(cut(rest, ".").first);
  for (const Library library : every<Library>()) {
    if (section == section_of(library)) return is_used(name_of(library));
  }
  return true;
}

std::string origin_text(const Setting& setting) {
  return is_override(setting.location) ? "set for this run" : setting.origin;
}

TextTable settings_table(std::string title, std::span<const Fabric> fabrics, const std::set<std::string>& keys) {
  TextTable table{std::move(title), {{"", true}}};
  for (const Fabric& fabric : fabrics) {
    table.headings.insert(table.headings.end(), {{"value", true, fabric.topology().name}, {"origin", true}});
  }
  for (const std::string& key : keys) {
    std::vector<std::string>& cells = table.rows.emplace_back(TextTable::Row{{key}}).cells;
    for (const Fabric& fabric : fabrics) {
      const Setting* setting = fabric.topology().settings.find(key);
      cells.push_back(setting != nullptr ? setting->text : "");
      cells.push_back(setting != nullptr ? origin_text(*setting) : "");
    }
  }
  return table;
}

/// Those that move an answer most, or that the user changed.
bool is_foremost(std::string_view key, const Setting& setting) {
  constexpr std::array<std::string_view, 5> shapes = {"node.gpus", "node.nics", "nvlink.nodes_per_domain",
                                                      "nvlink.latency", "nic.latency"};
  const bool is_rate = key.ends_with(".bandwidth") || key.ends_with(".efficiency") || key.ends_with("subscription");
  return is_override(setting.location) || std::ranges::count(shapes, key) > 0 || is_rate || is_for_plans(key) ||
         key == "gpu.memory_bandwidth";
}

}  // namespace

Colour colour_of_system(std::size_t index) {
  constexpr std::array colours = {Colour::blue, Colour::amber, Colour::teal,  Colour::violet,
                                  Colour::red,  Colour::green, Colour::brown, Colour::pink};
  return colours.at(index % colours.size());
}

Html fabrics_section(std::span<const Fabric> fabrics) {
  Html figures;
  for (std::size_t index = 0; index < fabrics.size(); ++index) {
    const Topology& topology = fabrics[index].topology();
    figures += html(R"(<figure class="card scrolls"><h3>{}</h3><p class="note">{}{}{}.{}</p>{}</figure>)",
                    legend_key("\u25cf", colour_of_system(index), topology.name), job_of(fabrics[index]),
                    topology.description.empty() ? "" : ": ", topology.description,
                    topology.projected ? " Nobody has measured this hardware." : "", fabric_picture(fabrics[index]));
  }
  return page_section("The fabrics",
                      "Rates are what one link can carry each way. Red marks the links that fill first when every GPU "
                      "sends to every other. One NVSwitch stands for all those of a node or a rack.",
                      figures);
}

Html assumptions_section(std::span<const Fabric> fabrics, std::span<const std::string> libraries, bool for_plan) {
  std::set<std::string> foremost;
  std::set<std::string> others;
  for (const Fabric& fabric : fabrics) {
    for (const auto& [key, setting] : fabric.topology().settings.values()) {
      if (plays_a_part(key, libraries, for_plan)) (is_foremost(key, setting) ? foremost : others).insert(key);
    }
  }
  std::erase_if(others, [&](const std::string& key) { return foremost.contains(key); });
  TextTable table = settings_table("Assumptions", fabrics, foremost);
  table.note =
      "A value is from a datasheet, measured, fitted to measurements, or assumed. --set NAME=VALUE changes any of "
      "them.";
  return html(
      "{}{}", html_table(table),
      folded(counted(others.size(), "more value"), html_table(settings_table("Other values", fabrics, others))));
}

std::string systems_page(std::string_view title, const Html& body) {
  return html_page(title, fmt::format("{}{}{}", chart_style, fabric_style, systems_style), body);
}

}  // namespace tutti::cli
