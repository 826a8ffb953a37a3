#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace tutti {

/// A list as NCCL_SOCKET_IFNAME and NCCL_IB_HCA take it: prefixes between commas, each with an optional `:port`.
/// A leading `^` admits all but those, and a leading `=` (after any `^`) asks for whole names.
/// An empty list admits everything.
class NameFilter {
 public:
  /// Throws ncclInvalidUsage for a port that is no number.
  explicit NameFilter(std::string_view list) {
    excludes_ = remove_mark(list, '^');
    exact_ = remove_mark(list, '=');
    for (const std::string_view item : list_items(list, ',')) {
      const std::size_t colon = item.find(':');
      Entry& entry = entries_.emplace_back(Entry{std::string(item.substr(0, colon)), {}});
      if (colon != std::string_view::npos) entry.port = parse_port(item, item.substr(colon + 1));
    }
  }

  /// Ports are compared only where both the entry and the caller give one.
  [[nodiscard]] bool admits(std::string_view name, std::optional<int> port = {}) const {
    const auto matches = [&](const Entry& entry) {
      return (exact_ ? name == entry.name : name.starts_with(entry.name)) &&
             (!port || !entry.port || port == entry.port);
    };
    return entries_.empty() || std::ranges::any_of(entries_, matches) != excludes_;
  }

 private:
  struct Entry {
    std::string name;
    std::optional<int> port;
  };

  static std::optional<int> parse_port(std::string_view item, std::string_view fields) {
    const std::string_view text = fields.substr(0, fields.find(':'));  // A rail and a plane may follow.
    if (text.empty()) return std::nullopt;
    int port = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
    if (error != std::errc() || end != text.data() + text.size()) {
      throw RuntimeError(ncclInvalidUsage, "'{}' should be a name, or a name, a colon and a port number", item);
    }
    return port;
  }

  std::vector<Entry> entries_;
  bool excludes_ = false;
  bool exact_ = false;
};

}  // namespace tutti
