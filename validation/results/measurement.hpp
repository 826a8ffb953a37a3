#pragma once

#include <optional>
#include <string>

#include "models/names.hpp"
#include "models/routing.hpp"
#include "models/workload.hpp"

namespace tutti {

/// What a measurement of dispatch or combine has in place of a call and a library.
struct TokenExchange {
  TokenPhase phase = TokenPhase::dispatch;
  TokenShape shape = {};
  std::string library = {};
  std::string mode = {};

  auto operator<=>(const TokenExchange&) const = default;  // NOLINT(modernize-use-nullptr): a false finding.
};

/// One time that somebody measured: the mean of out-of-place calls of one size.
struct Measurement {
  std::string topology = {};  ///< A preset or a file. Empty where the results do not say.
  int nodes = 0;              ///< 0 where the results do not say, like `ranks`.
  int ranks = 0;
  bool shares_gpus = false;  ///< All ranks ran on one GPU.
  Call call = {};            ///< Its count is unused.
  Bytes size = 0;            ///< nccl-tests' size column.
  Seconds time{};
  bool graph = false;   ///< Replayed from a CUDA graph.
  bool direct = false;  ///< Tutti's ranks could use each other's buffers.

  // What was forced. `tutti bench` records its choice, which counts as forced.
  std::string algorithm = {};
  std::optional<Protocol> protocol = {};
  std::optional<int> channels = {};
  Bytes chunk = 0;
  bool is_default = false;  ///< `tutti bench` says that it made this choice by itself.

  std::optional<Library> library = {};
  std::string library_version = {};  ///< As in "2.29.2", or empty.
  std::string source = {};           ///< Who published it, or else the file's name.
  std::string location = {};         ///< "file:line", for messages.

  std::optional<Seconds> in_place_time = {};  ///< Where the results have both times.
  std::string reported_choice = {};           ///< What NCCL or RCCL said that it chose, as in "ring ll128 24".

  std::string gpu = {};                        ///< As its driver names it, where the results say.
  std::optional<TokenExchange> exchange = {};  ///< Then `size` is that of a rank's tokens, without their scales.

  /// As in "all_reduce", or "dispatch, deepep normal".
  [[nodiscard]] std::string subject() const {
    if (!exchange) return std::string(name_of(call.collective));
    return std::string(name_of(exchange->phase)) + ", " + exchange->library +
           (exchange->mode.empty() ? "" : " " + exchange->mode);
  }
  [[nodiscard]] std::string_view type_name() const {
    return exchange ? name_of(exchange->shape.type) : name_of(call.type);
  }
};

/// Whether ranks shared GPUs (0 of them on the host), but not all the same one.
inline bool are_partly_shared(int gpus, const Measurement& job) {
  return gpus < job.ranks && (gpus > 1 || job.nodes > 1);
}

/// A measurement beside its prediction.
struct Scored {
  Measurement measured;
  Seconds predicted{};
  std::string choice = {};  ///< As in "ring ll128 24".

  /// Positive where the prediction is too slow.
  [[nodiscard]] double signed_error() const { return predicted / measured.time - 1; }
};

}  // namespace tutti
