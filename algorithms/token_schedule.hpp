#pragma once

#include <span>
#include <string_view>

#include "algorithms/schedule.hpp"

// Schedules whose counts are known only once tokens have been routed. An algorithm says through which rank a token
// goes to each destination. A token crosses each hop once, however many of its experts lie beyond. Combine takes the
// same hops backwards, and a relay sums what it passes on.
namespace tutti {

struct TokenAlgorithm {
  std::string_view name;
  /// The rank to which `source` hands a token for `destination`: that one itself, or one that sends it on directly.
  int (*relay)(const Layout& layout, int source, int destination) = nullptr;
};

std::span<const TokenAlgorithm> token_algorithms();
/// Throws InputError for an unknown name.
const TokenAlgorithm& find_token_algorithm(std::string_view name);
/// For a runtime, which chooses once, before any routing is known.
const TokenAlgorithm& default_token_algorithm(const Layout& layout, int most_tokens);

/// An algorithm applied to a job.
class TokenSchedule {
 public:
  TokenSchedule(const TokenAlgorithm& algorithm, Layout layout) : algorithm_(&algorithm), layout_(std::move(layout)) {}

  [[nodiscard]] const TokenAlgorithm& algorithm() const { return *algorithm_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] int ranks() const { return layout_.ranks(); }
  [[nodiscard]] int relay(int source, int destination) const { return algorithm_->relay(layout_, source, destination); }

 private:
  const TokenAlgorithm* algorithm_;
  Layout layout_;
};

}  // namespace tutti
