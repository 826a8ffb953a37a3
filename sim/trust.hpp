#pragma once

#include "models/evidence.hpp"
#include "sim/token_prediction.hpp"

namespace tutti {

/// How far to trust one prediction.
struct Trust {
  /// Of the measurements that are most like it, if there are any.
  std::optional<ErrorRecord> record = {};
  /// How it differs from everything that was measured. Empty if it does not.
  std::string outside = {};
  /// The job lies between two that were measured, and `record` is the worse of them.
  bool is_between = false;
};

/// `graph` says whether graph replays are meant. By default they are for Tutti, and not for NCCL and RCCL.
Trust trust_of(const Fabric& fabric, const Question& question, Bytes size, std::optional<bool> graph = {});

/// The same for dispatch or combine.
Trust trust_of(const Fabric& fabric, const TokenQuestion& question, const TokenPrediction& prediction);

}  // namespace tutti
