#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <vector>

namespace tutti {

/// Interpolates linearly, as numpy's does. There must be a value.
template <class Value>
Value percentile(std::vector<Value> values, double fraction) {
  std::ranges::sort(values);
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const double beyond = position - static_cast<double>(below);
  return beyond == 0 ? values[below] : values[below] + (values[below + 1] - values[below]) * beyond;
}

template <class Value>
Value median_of(std::vector<Value> values) {
  return percentile(std::move(values), 0.5);
}

/// A map from each key to its items, which keep their order.
template <class Items, class KeyOf>
auto grouped_by(const Items& items, KeyOf key_of) {
  using Item = std::ranges::range_value_t<Items>;
  std::map<std::decay_t<std::invoke_result_t<KeyOf, const Item&>>, std::vector<Item>> groups;
  for (const Item& item : items) groups[key_of(item)].push_back(item);
  return groups;
}

}  // namespace tutti
