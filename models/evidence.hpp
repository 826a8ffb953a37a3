#pragma once

#include <string>
#include <vector>

#include "models/token_costs.hpp"
#include "models/topology.hpp"
#include "models/workload.hpp"

// What a topology's `validated` says: how far its predictions were from measurements.
namespace tutti {

/// Types and operators that are predicted alike.
enum class Arithmetic : std::uint8_t {
  plain,       ///< Also any that the collective only moves.
  unswitched,  ///< An operator that no switch has for the type.
  int8,
  fp8
};
Arithmetic arithmetic_of(const Call& call);

/// Identifies every value that the library's predictions depend on, however and in whatever order they were set.
std::string digest_of(const Topology& topology, std::string_view section_of_costs);
inline std::string digest_of(const Topology& topology, Library library) {
  return digest_of(topology, section_of(library));
}

/// The error on one shape of job.
struct ErrorRecord {
  Library library = Library::tutti;
  Collective collective = Collective::all_reduce;
  Arithmetic arithmetic = Arithmetic::plain;
  int gpus = 0;
  int domains = 0;
  Bytes smallest = 0;
  Bytes largest = 0;
  bool graph = false;  ///< The calls were replayed from a graph.
  int points = 0;
  bool held_out = false;  ///< Each was predicted by a fit that had not seen it.
  double median = 0;
  double p90 = 0;
  std::string digest = {};  ///< Of the system that was scored.
  /// For tokens, the mode, the phase and the shape, in place of the first three.
  std::string exchange = {};

  /// As in "nccl; all_reduce; plain; 16 GPUs in 2; 8 B to 1 GiB; launches; 28 fitted; 2.1% median; 6.0% p90; 5c0ffee5".
  [[nodiscard]] std::string text() const;
};

/// Throws InputError with the place and the cause.
std::vector<ErrorRecord> error_records(const Topology& topology, bool of_tokens = false);
/// As in "deepep.normal; dispatch; top-8 of 7168".
std::string exchange_of(const TokenMode& mode, TokenPhase phase, const TokenShape& shape);

}  // namespace tutti
