#pragma once

#include <optional>
#include <string>

#include "algorithms/token_schedule.hpp"
#include "models/routing.hpp"
#include "runtime/bootstrap.hpp"

namespace tutti {

/// A tuttiMoeShape_t, unchecked.
struct TokenTerms {
  int experts = 0;
  int top_k = 0;
  int hidden = 0;
  int most_tokens = 0;
  int type = 0;
  std::optional<std::string> algorithm;
};

struct AgreedTerms {
  TokenShape shape;
  int most_tokens;
  TokenSchedule schedule;
};

/// All ranks call this together, and all throw if the terms differ or are impossible.
AgreedTerms agree_on(const TokenTerms& terms, const Layout& layout, Bootstrap& bootstrap);

/// Each rank's text.
std::vector<std::string> gather_texts(Bootstrap& bootstrap, const std::string& own);

}  // namespace tutti
