#pragma once

#include <optional>

#include "runtime/tuner/choice.hpp"

// The inner side of control.h.
namespace tutti::tuner {

/// Nothing until tuttiTunerForce has been called.
std::optional<Choice> forced_choice();
/// NCCL has asked, and has the forced choice or lacks it.
void report_forced_choice(bool available);

}  // namespace tutti::tuner
