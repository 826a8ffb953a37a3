#pragma once

#include "runtime/backend.hpp"
#include "runtime/request.hpp"
#include "runtime/tokens/carver.hpp"
#include "runtime/tokens/terms.hpp"

namespace tutti {

/// The memory of a rank that the others of its domain use too. It is laid out alike on all.
struct TokenInbox {
  static TokenInbox carve(Carver& carver, const kernels::TokenSizes& sizes, int rank, int ranks, std::uint32_t blocks);

  std::uint64_t* flags;      ///< [neighbour][block]
  kernels::Bundle received;  ///< With a part for each source.
};

/// Sends and receives that run together.
struct Shipment {
  std::vector<Transfer> transfers;
  kernels::Trim trim{};
};

/// A schedule as one rank's kernels see it. Within a domain tokens are stored into the inboxes, and between domains
/// they are shipped:
///
///   source ─spread─► outgoing bundle ─ship─► bundle in transit ─spread─► inboxes of the relay's domain
///
/// A relay that serves only itself receives straight into its inbox.
struct TokenWiring {
  kernels::TokenLaunch at_source{};  ///< Without the caller's buffers.
  kernels::TokenLaunch at_relay{};
  Shipment tallies;
  Shipment tokens;
  Shipment answers;
};

/// The ranks of a domain.
struct RankRange {
  int first = 0;
  int end = 0;

  static RankRange around(int rank, const Layout& layout);
  [[nodiscard]] bool holds(int rank) const { return rank >= first && rank < end; }
};

/// `inboxes` are those of the rank's domain. It takes the rest of its memory from `carver`, and fills the tables there.
TokenWiring wire_tokens(const AgreedTerms& terms, const kernels::Site& site, std::span<const TokenInbox> inboxes,
                        std::uint32_t blocks, Carver& carver, Backend& backend);

}  // namespace tutti
