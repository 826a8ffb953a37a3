#pragma once

#include <string_view>

#include "validation/doctor/diagnosis.hpp"

namespace tutti::doctor {

/// The one line of PyTorch's own that is read from logs.
inline constexpr std::string_view torch_timeout = "Watchdog caught collective operation timeout";

/// What a warning of NCCL, RCCL or Tutti means.
struct WarningRule {
  FailureClass failure;
  const char* kind;
  const char* advice;
  std::vector<std::string_view> phrases;
};

/// Null for one that is not known to mean a failure.
const WarningRule* rule_for(std::string_view warning);
const WarningRule& rule_of_kind(std::string_view kind);

}  // namespace tutti::doctor
