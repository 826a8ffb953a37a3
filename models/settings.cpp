#include "models/settings.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>

#include "models/error.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

bool lies_in(std::string_view path, std::string_view section) {
  return path.size() > section.size() && path.starts_with(section) && path[section.size()] == '.';
}

}  // namespace

std::vector<std::string> split_list(std::string_view text, char separator) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<std::string> items;
  if (!text.empty()) boost::split(items, text, [&](char letter) { return letter == separator; });
  for (std::string& item : items) boost::trim(item);
  return items;
}

std::pair<std::string, std::string> cut(std::string_view text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  const std::string_view after = at == std::string_view::npos ? "" : text.substr(at + separator.size());
  return {boost::trim_copy(std::string(text.substr(0, at))), boost::trim_copy(std::string(after))};
}

bool Settings::is_section(std::string_view path) const {
  return std::ranges::any_of(known_, [&](std::string_view key) { return lies_in(key, path); });
}

void Settings::expect_known(std::string_view path, std::string_view location) const {
  if (is_section(path) || std::ranges::find(known_, path) != known_.end()) return;

  std::string_view section = path;
  while (!section.empty() && !is_section(section)) {
    const std::size_t dot = section.rfind('.');
    section = section.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  const std::size_t prefix = section.empty() ? 0 : section.size() + 1;
  std::vector<std::string_view> siblings;
  if (section.empty()) siblings = {"schema", "extends"};
  for (const std::string_view key : known_) {
    if (!section.empty() && !lies_in(key, section)) continue;
    const std::string_view sibling = key.substr(prefix, key.find('.', prefix) - prefix);
    if (std::ranges::find(siblings, sibling) == siblings.end()) siblings.push_back(sibling);
  }
  const std::string_view word = path.substr(prefix, path.find('.', prefix) - prefix);
  throw InputError("{}: unknown key '{}'; {}", location, path, suggestion(word, siblings));
}

void Settings::set(const std::string& path, Setting setting) {
  expect_known(path, setting.location);
  if (boost::iequals(setting.text, "none")) setting.text = "none";
  if (is_section(path)) {
    if (setting.text != "none") {
      throw InputError("{}: '{}' is a section; give it keys, or 'none' to remove it", setting.location, path);
    }
    std::erase_if(values_, [&](const auto& entry) { return lies_in(entry.first, path); });
  }
  if (const Setting* before = find(path); before != nullptr && setting.origin == "fitted") {
    setting.unfitted = before->origin == "fitted" ? before->unfitted : before->text;
  }
  setting.order = ++sets_;
  values_[path] = std::move(setting);
}

bool Settings::has_section(std::string_view section) const {
  return std::ranges::any_of(values_, [&](const auto& entry) { return lies_in(entry.first, section); });
}

const Setting* Settings::find(std::string_view path) const {
  const auto found = values_.find(path);
  return found == values_.end() ? nullptr : &found->second;
}

}  // namespace tutti
