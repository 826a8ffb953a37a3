#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "cli/text_table.hpp"

namespace tutti::cli {

/// Markup, as opposed to text. Build it with html(), so that no text is left unescaped.
struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

/// Safe between tags and within quoted attributes.
std::string escaped(std::string_view text);

template <class Value>
auto html_argument(const Value& value) {
  if constexpr (std::is_same_v<Value, Html>) {
    return std::string_view(value.markup);
  } else if constexpr (std::is_floating_point_v<Value> || std::is_same_v<Value, int>) {
    return value;
  } else {
    return escaped(value);
  }
}

/// Like fmt::format, but escapes every argument that is neither Html nor a number.
template <class... Values>
Html html(fmt::format_string<decltype(html_argument(std::declval<const Values&>()))...> pattern,
          const Values&... values) {
  return {fmt::format(pattern, html_argument(values)...)};
}

inline Html page_section(std::string_view title, std::string_view note, const Html& content) {
  return html("<section><h2>{}</h2>{}{}</section>\n", title,
              note.empty() ? Html{} : html(R"(<p class="note">{}</p>)", note), content);
}

/// Shows `content` after a click on `summary`.
inline Html folded(std::string_view summary, const Html& content) {
  return html("<details><summary>{}</summary>{}</details>\n", summary, content);
}

/// A section with the table's title and note. It scrolls sideways on a narrow screen.
Html html_table(const TextTable& table);
/// A large figure over its meaning. Put several in a <div class="headlines">.
Html headline(std::string_view figure, std::string_view meaning);

/// A whole document that loads nothing, in light and dark. `style` is CSS beyond the frame's own, and may use its
/// colours: --rule, --card, and one for each Colour of chart.hpp, such as --blue.
std::string html_page(std::string_view title, std::string_view style, const Html& body);
/// The same for a picture that is a file of its own.
std::string svg_document(double width, double height, std::string_view style, const Html& drawing);

}  // namespace tutti::cli
