#pragma once

#include <initializer_list>
#include <string>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/topology.hpp"

namespace tutti {

inline constexpr int max_list_items = 2048;

/// Parses the values of a topology, and blames errors on the line that set them.
class Values {
 public:
  explicit Values(const Topology& topology) : topology_(topology) {}

  /// "none" takes back an optional value.
  [[nodiscard]] bool has(const std::string& path) const {
    const Setting* setting = topology_.settings.find(path);
    return setting != nullptr && setting->text != "none";
  }

  template <class Parse>
  auto get(const std::string& path, Parse parse) const {
    const Setting* setting = topology_.settings.find(path);
    if (setting == nullptr) {
      throw InputError("{}: '{}' is missing; set it, or extend a preset", topology_.location_of(path), path);
    }
    return blaming(setting->location + ": " + path, [&] { return parse(setting->text); });
  }

  template <class Parse, class Value>
  Value get_or(const std::string& path, Parse parse, Value otherwise) const {
    return has(path) ? Value(get(path, parse)) : otherwise;
  }

  /// Calls `read(text, location)` for each item of an optional list.
  template <class Read>
  void each(const std::string& path, Read read) const {
    if (!has(path)) return;
    const Setting& setting = *topology_.settings.find(path);
    const std::vector<std::string> items = split_list(setting.text);
    if (items.size() > max_list_items) refuse(path, fmt::format("is past the limit of {} items", max_list_items));
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::string& location = i < setting.item_locations.size() ? setting.item_locations[i] : setting.location;
      blaming(fmt::format("{}: {}", location, path), [&] { read(items[i], location); });
    }
  }

  [[nodiscard]] int count(const std::string& path, int least, int most) const {
    return get(path, [&](std::string_view text) { return parse_count(text, least, most); });
  }

  [[nodiscard]] int count_or(const std::string& path, int least, int most, int otherwise) const {
    return has(path) ? count(path, least, most) : otherwise;
  }

  /// `names` are in the enum's order, and the first is the default.
  template <class Kind>
  [[nodiscard]] Kind choice(const std::string& path, std::initializer_list<std::string_view> names) const {
    const auto parse = [&](std::string_view text) { return find_name("value", text, {names.begin(), names.size()}); };
    return static_cast<Kind>(get_or(path, parse, std::size_t{0}));
  }

  [[nodiscard]] bool flag(const std::string& path) const { return choice<bool>(path, {"false", "true"}); }

  [[nodiscard]] LinkSpec link(const std::string& prefix) const {
    return {get(prefix + "bandwidth", parse_bandwidth), get(prefix + "efficiency", parse_percentage),
            get(prefix + "latency", parse_duration)};
  }

  [[noreturn]] void refuse(const std::string& path, std::string_view cause) const {
    throw InputError("{}: '{}' {}", topology_.location_of(path), path, cause);
  }

  /// For values that would have no effect.
  void expect_unset(std::initializer_list<const char*> paths, std::string_view needs) const {
    for (const char* path : paths) {
      if (has(path)) refuse(path, fmt::format("needs {}; set it to 'none' to remove it", needs));
    }
  }

 private:
  const Topology& topology_;
};

}  // namespace tutti
