#pragma once

#include "validation/doctor/evidence.hpp"

namespace tutti::doctor {

/// Causes come before what they tend to cause.
enum class FailureClass : std::uint8_t { data_mismatch, api_error, init, asynchronous_error, hang, slowness };
std::string_view label_of(FailureClass failure);

struct Finding {
  FailureClass failure;
  std::string kind;  ///< A fixed word for scripts, such as "missing_rank".
  std::string summary;
  std::string advice;
  std::vector<int> ranks = {};  ///< Those to look at.
  const Communicator* communicator = nullptr;
  std::optional<std::int64_t> call = {};
  std::vector<std::string> details = {};
};

/// Ranks of one communicator that are in the same state.
struct RankStates {
  const Communicator* communicator;
  std::vector<int> ranks;
  std::string place;
  std::optional<std::int64_t> last_call;  ///< The index of their latest collective.
  std::string state;
};

struct Diagnosis {
  std::vector<RankStates> states = {};
  std::vector<Finding> findings = {};
  std::vector<std::string> gaps = {};   ///< What the evidence cannot show, and how to get more.
  std::vector<std::string> notes = {};  ///< What is unusual, and no fault.

  [[nodiscard]] bool has(std::string_view kind) const;
  /// Whether a mismatch or an error accounts for whatever else goes wrong in it.
  [[nodiscard]] bool explains(const Communicator& communicator) const;
};

/// Also works out which calls in logs cannot have finished. The result points into `evidence`.
Diagnosis diagnose(Evidence& evidence);

}  // namespace tutti::doctor
