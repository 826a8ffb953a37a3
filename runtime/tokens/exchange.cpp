#include "runtime/tokens/exchange.hpp"

#include "models/names.hpp"
#include "runtime/local_listing.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

/// A domain is a run of ranks that can all map each other's memory.
Layout token_layout_of(const Roster& roster, const Transports& transports) {
  const bool maps_islands = transports.slowest_in_island() == Transport::peer_memory;
  Layout layout;
  for (int rank = 0; rank < roster.ranks(); ++rank) {
    if (rank == 0 || !maps_islands || roster.island_of(rank) != roster.island_of(rank - 1))
      layout.domain_starts.push_back(rank);
  }
  layout.domain_starts.push_back(roster.ranks());
  return layout;
}

/// Waits for all ranks to have taken the step, and throws on all if it threw on any.
void step_together(Bootstrap& bootstrap, const std::function<void()>& step) {
  std::string failure;
  try {
    step();
  } catch (const std::exception& error) {
    failure = fmt::format("rank {} cannot set up dispatch and combine: {}", bootstrap.rank(), error.what());
  }
  for (const std::string& text : gather_texts(bootstrap, failure)) {
    if (!text.empty()) throw RuntimeError(ncclSystemError, "{}", text);
  }
}

}  // namespace

MoeExchange::MoeExchange(const TokenTerms& terms, std::uint32_t number, Bootstrap& bootstrap, Backend& backend,
                         const Roster& roster, const Transports& transports, std::uint32_t most_blocks)
    : terms_(agree_on(terms, token_layout_of(roster, transports), bootstrap)),
      sizes_(token_sizes_of(terms_.shape, terms_.most_tokens)),
      number_(number),
      blocks_(token_blocks_for(sizes_, most_blocks)) {
  const int rank = roster.rank();
  Carver shared;
  TokenInbox::carve(shared, sizes_, rank, roster.ranks(), blocks_);
  std::shared_ptr<Inbox> inbox;
  step_together(bootstrap, [&] { inbox = transports.make_inbox(shared.used()); });
  const LocalListing listing(inbox);
  const auto cards = bootstrap.all_gather(transports.card_of(*inbox, listing.serial()));

  // Set-up may wait for the whole GPU, so no rank launches before all are through.
  step_together(bootstrap, [&] {
    const RankRange domain = RankRange::around(rank, schedule().layout());
    std::vector<TokenInbox> inboxes;
    for (int peer = domain.first; peer < domain.end; ++peer) {
      Carver carver(memory_.emplace_back(transports.reach(peer, cards[peer], shared.used()))->address());
      inboxes.push_back(TokenInbox::carve(carver, sizes_, peer, roster.ranks(), blocks_));
    }
    received_ = inboxes[rank - domain.first].received;
    Carver needed;
    wire_tokens(terms_, transports.site_for(0), inboxes, blocks_, needed, backend);
    Carver carver(memory_.emplace_back(backend.make_inbox(needed.used(), false))->address());
    wiring_ = wire_tokens(terms_, transports.site_for(0), inboxes, blocks_, carver, backend);
    log(Subsystem::init, "rank {} moves tokens by {} on {} thread blocks, with {} bytes of memory", rank,
        schedule().algorithm().name, blocks_, shared.used() + needed.used());
  });
}

tuttiMoeBuffers_t MoeExchange::buffers() const {
  const kernels::Totals& totals = wiring_.at_source.totals;
  return {.firstExpert = static_cast<int>(received_.first_expert),
          .localExperts = static_cast<int>(received_.expert_count),
          .counts = reinterpret_cast<const int*>(totals.counts),
          .expertCounts = reinterpret_cast<const int*>(totals.expert_counts),
          .rows = received_.rows,
          .scales = sizes_.scales > 0 ? received_.scales : nullptr,
          .experts = received_.experts,
          .weights = received_.weights,
          .tokens = received_.tokens,
          .answers = received_.answers};
}

void MoeExchange::check(const TokenRequest& call) const {
  const std::string_view phase = name_of(call.phase);
  if (call.tokens < 0 || call.tokens > terms_.most_tokens) {
    throw RuntimeError(ncclInvalidArgument, "{} takes from 0 to maxTokens = {} tokens, not {}", phase,
                       terms_.most_tokens, call.tokens);
  }
  const auto expect = [&](const char* what, const void* buffer, Bytes alignment) {
    if (buffer == nullptr) throw RuntimeError(ncclInvalidArgument, "{} was given null for its {}", phase, what);
    if (std::bit_cast<std::uintptr_t>(buffer) % alignment != 0) {
      throw RuntimeError(ncclInvalidArgument, "the {} of {} must be aligned to {} bytes", what, phase, alignment);
    }
  };
  if (call.phase == TokenPhase::combine) {
    expect("answers", call.rows, sizeof(kernels::Vector));
    if (call.tokens > 0) expect("output", call.output, sizeof(kernels::Vector));
  } else if (call.tokens > 0) {
    expect("rows", call.rows, sizeof(kernels::Vector));
    if (sizes_.scales > 0) expect("scales", call.scales, sizeof(float));
    expect("experts", call.experts, sizeof(int));
    expect("weights", call.weights, sizeof(float));
  }
}

void raise_token_fault(kernels::TokenFault fault) {
  if (fault.kind() == kernels::TokenFault::Kind::no_such_expert) {
    throw RuntimeError(ncclInvalidArgument, "token {} of a dispatch chose expert {}, and there is no such expert",
                       fault.token(), fault.value());
  }
  throw RuntimeError(ncclInvalidArgument, "a combine was given {} tokens, but the dispatch before it had {}",
                     fault.token(), fault.value());
}

}  // namespace tutti
