#pragma once

#include <optional>

#include "models/llm/gpu.hpp"
#include "sim/plan/roofline.hpp"

// What a planner asks of a system that serves a model.
namespace tutti::serving {

struct Traffic {
  int input = 8192;  ///< Tokens of each request.
  int output = 1024;
  int chunk = 8192;  ///< The prompt tokens that an engine takes in one step, unless it is tuned.
  int draft_tokens = 0;
  double acceptance = 0.8;  ///< The chance of each draft token, if those before it were accepted.

  /// For each sequence.
  [[nodiscard]] double tokens_per_step() const;
};

/// "8192" or "8k". Throws InputError.
int parse_length(std::string_view text);

/// What is given is not searched.
struct Pins {
  std::optional<int> tp = {};
  std::optional<int> dp = {};
  std::optional<int> ep = {};
  std::optional<int> pp = {};

  [[nodiscard]] bool any() const { return tp || dp || ep || pp; }
};

struct Request {
  llm::Model model;
  Traffic traffic = {};
  std::optional<llm::Precision> weights = {};
  std::optional<llm::Precision> cache = {};
  bool as_published = false;  ///< Keep the model's own precisions.
  int gpus = 72;              ///< The most that one deployment may use.
  Pins decode = {};           ///< Also of engines that do both.
  Pins prefill = {};
  std::optional<bool> disaggregated = {};
  std::optional<int> batch = {};  ///< Sequences in a decoding engine.
  bool overlap = true;
  bool tunes_chunk = true;           ///< Also try smaller chunks.
  std::optional<Seconds> tpot = {};  ///< The longest time per output token.
  std::optional<Seconds> ttft = {};  ///< The longest time to the first token.

  /// A precision's name, or "published". Throws InputError.
  void set_precision(std::string_view name);
  /// Throws InputError for pins or lengths that the model cannot take.
  void check() const;
  /// Without a precision: the narrowest that the GPU computes in, or the model's own where that is narrower.
  [[nodiscard]] plan::Roofline roofline_on(const llm::Gpu& gpu) const;
};

}  // namespace tutti::serving
