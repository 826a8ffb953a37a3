#pragma once

#include "runtime/include/tutti.h"
#include "runtime/tokens/wiring.hpp"
#include "runtime/transports.hpp"

namespace tutti {

/// The arguments of one dispatch or combine.
struct TokenRequest {
  TokenPhase phase = TokenPhase::dispatch;
  int tokens = 0;
  const void* rows = nullptr;  ///< Or the answers.
  const float* scales = nullptr;
  const int* experts = nullptr;
  const float* weights = nullptr;
  void* output = nullptr;
  cudaStream_t stream = nullptr;
};

/// One rank's memory and tables for dispatch and combine of one shape.
class MoeExchange {
 public:
  /// All ranks make theirs together, and all throw if one fails. `number` tells a communicator's exchanges apart.
  MoeExchange(const TokenTerms& terms, std::uint32_t number, Bootstrap& bootstrap, Backend& backend,
              const Roster& roster, const Transports& transports, std::uint32_t most_blocks);

  [[nodiscard]] const TokenWiring& wiring() const { return wiring_; }
  [[nodiscard]] const TokenSchedule& schedule() const { return terms_.schedule; }
  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] std::uint32_t blocks() const { return blocks_; }
  [[nodiscard]] tuttiMoeBuffers_t buffers() const;
  /// Throws if the call can never run.
  void check(const TokenRequest& call) const;

 private:
  AgreedTerms terms_;
  kernels::TokenSizes sizes_;
  std::uint32_t number_;
  std::uint32_t blocks_;
  std::vector<std::shared_ptr<Memory>> memory_;
  kernels::Bundle received_{};
  TokenWiring wiring_;
};

[[noreturn]] void raise_token_fault(kernels::TokenFault fault);

/// Throws if a kernel has met bad input.
inline void check_token_fault(kernels::Status& status) {
  const std::uint64_t code = std::atomic_ref(status.token_fault).load(std::memory_order_relaxed);
  if (code != 0) raise_token_fault({code});
}

}  // namespace tutti
