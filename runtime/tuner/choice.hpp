#pragma once

#include <algorithm>
#include <cstdint>

#include "models/tuning/nccl_terms.hpp"

namespace tutti::tuner {

/// A recipe in NCCL's numbers, and within its limits. It is small enough to be atomic without a lock.
struct alignas(std::uint64_t) Choice {
  std::int8_t algorithm = -1;  ///< None leaves all to NCCL.
  std::int8_t protocol = -1;
  std::int16_t channels = 0;
  std::uint32_t chunk = 0;

  /// Throws InputError for an algorithm that NCCL lacks.
  static Choice of(const tuning::Recipe& recipe) {
    constexpr int most_channels = 127;   // NCCL keeps the count in a signed byte, and cuts it to its own only later.
    constexpr Bytes least_chunk = 4096;  // It rounds down to grains of up to 1920 bytes, and divides by the result.
    const auto protocol = std::ranges::find(tuning::nccl_protocols, recipe.protocol) - tuning::nccl_protocols.begin();
    return {static_cast<std::int8_t>(tuning::nccl_algorithm_id(recipe.algorithm)), static_cast<std::int8_t>(protocol),
            static_cast<std::int16_t>(std::clamp(recipe.channels, 0, most_channels)),
            static_cast<std::uint32_t>(recipe.chunk == 0 ? 0 : std::clamp<Bytes>(recipe.chunk, least_chunk, 1 << 30))};
  }

  [[nodiscard]] bool is_none() const { return algorithm < 0; }
  /// Only for a choice that is not none.
  [[nodiscard]] std::string_view algorithm_name() const { return tuning::nccl_algorithms[algorithm]; }
};

}  // namespace tutti::tuner
