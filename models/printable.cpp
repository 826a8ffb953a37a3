#include "models/printable.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace tutti {

std::string printable(std::string text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte < ' ' || byte == 0x7f) text[at] = ' ';
    // UTF-8 for U+0080 to U+009F, among which is a second way to begin an escape sequence.
    if (byte == 0xc2 && (static_cast<unsigned char>(text[at + 1]) & 0xe0) == 0x80) text[at] = text[at + 1] = ' ';
  }
  return text;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%";
  if (!text.empty() && text.find_first_not_of(harmless) == std::string_view::npos) return std::string(text);
  return "'" + boost::replace_all_copy(printable(std::string(text)), "'", R"('\'')") + "'";
}

}  // namespace tutti
