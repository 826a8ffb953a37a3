#include "cli/pages/html.hpp"

#include "models/printable.hpp"

namespace tutti::cli {
namespace {

constexpr std::string_view theme_style = R"(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2129; --muted: #5f6b7a; --rule: #e1e5ea;
  --blue: #1f66d0; --teal: #0d9480; --amber: #cf8200; --red: #cf3434;
  --violet: #8250df; --green: #5c9a10; --pink: #d6459b; --brown: #8d5a35; }
@media (prefers-color-scheme: dark) {
  :root { --page: #111418; --card: #1a1f26; --ink: #e3e8ee; --muted: #97a3b2; --rule: #2d353f;
    --blue: #6aa8ff; --teal: #3ccbb4; --amber: #f0b13e; --red: #ff7070;
    --violet: #b392f0; --green: #9bd65a; --pink: #f78ac9; --brown: #c79b77; }
}
)";

constexpr std::string_view frame_style = R"(
* { box-sizing: border-box; }
body { max-width: 1240px; margin: 0 auto; padding: 24px 16px 64px; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 26px; line-height: 1.2; margin: 8px 0; }
h2 { font-size: 18px; margin: 32px 0 8px; }
a { color: var(--blue); text-decoration: none; }
a:hover { text-decoration: underline; }
.note { color: var(--muted); font-size: 14px; margin: 0 0 10px; }
.card { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; margin: 0; padding: 12px; }
.headlines { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 12px; margin-top: 20px; }
.headlines b { display: block; font-size: 28px; line-height: 1.2; }
.headlines span { color: var(--muted); font-size: 14px; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 0 24px; }
.pair > * { min-width: 0; }
.scrolls { overflow-x: auto; padding: 4px 0; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 12px; text-align: right; white-space: nowrap; }
th { color: var(--muted); font-weight: 600; }
th[colspan] { text-align: center; padding-bottom: 0; }
td { border-top: 1px solid var(--rule); }
tbody tr:hover { background: var(--page); }
.text { text-align: left; }
.group { border-left: 1px solid var(--rule); }
@media (max-width: 480px) { th, td { padding: 5px; } table { font-size: 12.5px; } }
)";

const char* class_attribute(const TextTable::Heading& heading) {
  if (heading.group.empty()) return heading.is_text ? R"( class="text")" : "";
  return heading.is_text ? R"( class="text group")" : R"( class="group")";
}

Html cell(const char* tag, const TextTable::Heading& heading, const Html& content) {
  return html("<{0}{1}>{2}</{0}>", tag, Html{class_attribute(heading)}, content);
}

Html group_row(const std::vector<TextTable::Heading>& headings) {
  std::vector<std::pair<std::string, int>> spans;
  for (const TextTable::Heading& heading : headings) {
    if (spans.empty() || !heading.group.empty()) spans.emplace_back(heading.group, 0);
    ++spans.back().second;
  }
  if (spans.size() == 1 && spans.front().first.empty()) return {};
  Html cells;
  for (const auto& [group, columns] : spans) {
    cells += html(R"(<th colspan="{}" class="{}">{}</th>)", columns, group.empty() ? "" : "group", group);
  }
  return html("<tr>{}</tr>", cells);
}

Html body_row(const std::vector<TextTable::Heading>& headings, const TextTable::Row& row) {
  Html cells;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    Html content = html("{}", row.cells.at(column));
    if (column == 0 && !row.anchor.empty()) content = html(R"(<a href="#{}">{}</a>)", row.anchor, content);
    cells += cell("td", headings[column], content);
  }
  return html("<tr>{}</tr>\n", cells);
}

}  // namespace

std::string escaped(std::string_view text) {
  constexpr std::string_view special = "&<>\"'\n";
  std::string result;
  for (const char letter : text) {
    const bool is_special = special.find(letter) != std::string_view::npos;
    result += is_special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return printable(result);
}

Html html_table(const TextTable& table) {
  Html section = html("<h2>{}</h2>\n", table.title);
  if (!table.note.empty()) section += html(R"(<p class="note">{}</p>)", table.note);
  if (!table.rows.empty()) {
    Html titles;
    for (const TextTable::Heading& heading : table.headings) titles += cell("th", heading, html("{}", heading.title));
    Html rows;
    for (const TextTable::Row& row : table.rows) rows += body_row(table.headings, row);
    section += html(R"(<div class="card scrolls"><table><thead>{}<tr>{}</tr></thead><tbody>{}</tbody></table></div>)",
                    group_row(table.headings), titles, rows);
  }
  return html("<section>{}</section>\n", section);
}

Html headline(std::string_view figure, std::string_view meaning) {
  return html(R"(<div class="card"><b>{}</b><span>{}</span></div>)", figure, meaning);
}

std::string svg_document(double width, double height, std::string_view style, const Html& drawing) {
  return html(R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )svg"
              R"svg(font-family="system-ui, sans-serif"><style>{2}{3}</style>)svg"
              R"svg(<rect width="{0}" height="{1}" rx="6" style="fill: var(--card)"/>{4}</svg>)svg"
              "\n",
              width, height, Html{std::string(theme_style)}, Html{std::string(style)}, drawing)
      .markup;
}

std::string html_page(std::string_view title, std::string_view style, const Html& body) {
  return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1 id="top">{0}</h1>
{2}</body>
</html>
)",
              title, Html{fmt::format("{}{}{}", theme_style, frame_style, style)}, body)
      .markup;
}

}  // namespace tutti::cli
