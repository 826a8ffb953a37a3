#include "runtime/tokens/wiring.hpp"

#include <algorithm>

namespace tutti {
namespace {

class TokenWirer {
 public:
  TokenWirer(const AgreedTerms& terms, const kernels::Site& site, std::span<const TokenInbox> inboxes, Carver& carver,
             Backend& backend)
      : schedule_(terms.schedule),
        sizes_(token_sizes_of(terms.shape, terms.most_tokens)),
        site_(site),
        rank_(static_cast<int>(site.rank)),
        ranks_(schedule_.ranks()),
        domain_(RankRange::around(rank_, schedule_.layout())),
        inboxes_(inboxes),
        carver_(carver),
        backend_(backend),
        tokens_shipped_(2 * std::size_t{site.ranks}),
        answers_shipped_(tokens_shipped_) {}

  TokenWiring wire(std::uint32_t blocks) {
    kernels::TokenLaunch launch{};
    launch.site = site_;
    launch.sizes = sizes_;
    launch.neighbours = neighbours(blocks);
    const kernels::Bundle& received = inbox_of(rank_).received;
    launch.totals = {.tallies = received.tally,
                     .tally_stride = tally_words_for(sizes_, ranks_),
                     .counts = carver_.take<std::uint32_t>(ranks_),
                     .expert_counts = carver_.take<std::uint32_t>(received.expert_count),
                     .local_experts = received.expert_count};
    launch.stage_to = received.answers;
    launch.own = own_fanout();
    wiring_.at_source = launch;
    if (schedule_.layout().domains() == 1) return wiring_;

    const std::vector<kernels::Fanout> relayed = relayed_fanouts();
    launch.relayed = table_of(relayed);
    launch.relayed_count = relayed.size();
    wiring_.at_relay = launch;
    wiring_.at_source.totals.tallies = nullptr;
    wiring_.tokens.trim = {table_of(tokens_shipped_), sizes_.capacity};
    wiring_.answers.trim = {table_of(answers_shipped_), sizes_.capacity};
    return wiring_;
  }

 private:
  template <class T>
  const T* table_of(const std::vector<T>& entries) {
    T* table = carver_.take<T>(entries.size());
    if (!carver_.only_measures() && !entries.empty())
      backend_.copy(static_cast<void*>(table), entries.data(), std::span(entries).size_bytes());
    return table;
  }

  [[nodiscard]] const TokenInbox& inbox_of(int rank) const { return inboxes_[rank - domain_.first]; }
  [[nodiscard]] kernels::Bundle received_by(int rank, int source) const {
    kernels::Bundle part = part_of(inbox_of(rank).received, sizes_, source);
    part.tally += tally_words_for(sizes_, ranks_) * source;
    return part;
  }

  kernels::Neighbours neighbours(std::uint32_t blocks) {
    std::vector<std::uint64_t*> outgoing;
    for (const TokenInbox& inbox : inboxes_) outgoing.push_back(inbox.flags + Bytes{blocks} * (rank_ - domain_.first));
    return {table_of(outgoing), inbox_of(rank_).flags, carver_.take<std::uint64_t>(1),
            static_cast<std::uint32_t>(domain_.first), static_cast<std::uint32_t>(inboxes_.size())};
  }

  /// The destinations that `source` reaches through `relay`.
  [[nodiscard]] std::vector<int> served_by(int relay, int source) const {
    std::vector<int> served;
    const RankRange domain = RankRange::around(relay, schedule_.layout());
    for (int destination = domain.first; destination < domain.end; ++destination) {
      if (schedule_.relay(source, destination) == relay) served.push_back(destination);
    }
    return served;
  }

  kernels::Bundle new_bundle(ExpertRange range) {
    return carver_.take_bundle(sizes_, sizes_.capacity, range, 1 + range.count);
  }

  /// `target_for(destination)` is a rank or `no_target`.
  template <class TargetFor>
  kernels::Fanout fanout(const kernels::Bundle& from, const std::vector<kernels::Bundle>& to, TargetFor target_for) {
    const auto experts = static_cast<int>(sizes_.experts);
    std::vector<std::uint16_t> target_of(experts);
    for (int expert = 0; expert < experts; ++expert)
      target_of[expert] = target_for(rank_of_expert(expert, experts, ranks_));
    return {from, table_of(to), table_of(target_of),
            carver_.take<std::uint32_t>(Bytes{sizes_.capacity} * sizes_.top_k)};
  }

  kernels::Fanout own_fanout() {
    std::vector<kernels::Bundle> to(ranks_);
    for (int destination = 0; destination < ranks_; ++destination) {
      const int relay = schedule_.relay(rank_, destination);
      if (domain_.holds(destination) ? relay != destination
                                     : !RankRange::around(destination, schedule_.layout()).holds(relay)) {
        throw RuntimeError(ncclInvalidUsage, "{} cannot run: a relay must be where tokens enter a domain",
                           schedule_.algorithm().name);
      }
      if (domain_.holds(relay)) {
        to[relay] = received_by(relay, rank_);
      } else if (to[relay].tally == nullptr) {
        const bool is_final = served_by(relay, rank_) == std::vector{relay};
        to[relay] = new_bundle(is_final ? ExpertRange::of(relay, static_cast<int>(sizes_.experts), ranks_)
                                        : ExpertRange{0, sizes_.experts});
        ship(to[relay], relay, true);
      }
    }
    kernels::Bundle from{};
    from.tally = carver_.take<std::uint32_t>(1);
    return fanout(from, to, [&](int destination) { return schedule_.relay(rank_, destination); });
  }

  std::vector<kernels::Fanout> relayed_fanouts() {
    std::vector<kernels::Fanout> fanouts;
    for (int source = 0; source < ranks_; ++source) {
      const std::vector<int> served = served_by(rank_, source);
      if (domain_.holds(source) || served.empty()) continue;
      if (served == std::vector{rank_}) {
        ship(received_by(rank_, source), source, false);
        continue;
      }
      const kernels::Bundle in_transit = new_bundle({0, sizes_.experts});
      ship(in_transit, source, false);
      std::vector<kernels::Bundle> to(ranks_);
      for (const int destination : served) to[destination] = received_by(destination, source);
      fanouts.push_back(fanout(in_transit, to, [&](int destination) {
        return std::ranges::binary_search(served, destination) ? destination : kernels::no_target;
      }));
    }
    return fanouts;
  }

  /// The tally goes first, so that both ends can trim the rest to the tokens that there are.
  void ship(const kernels::Bundle& bundle, int peer, bool sends) {
    const Bytes capacity = sizes_.capacity;
    wiring_.tallies.transfers.push_back({sends, peer, bundle.tally, (1 + bundle.expert_count) * sizeof *bundle.tally});
    const auto add = [&](auto* array, Bytes for_each_token) {
      wiring_.tokens.transfers.push_back({sends, peer, array, capacity * for_each_token * sizeof *array});
    };
    add(bundle.rows, sizes_.row_bytes);
    add(bundle.scales, sizes_.scales);
    add(bundle.experts, sizes_.top_k);
    add(bundle.weights, sizes_.top_k);
    add(bundle.tokens, 1);
    wiring_.answers.transfers.push_back({!sends, peer, bundle.answers, capacity * sizes_.answer_bytes});
    tokens_shipped_[2 * peer + (sends ? 1 : 0)] = bundle.tally;
    answers_shipped_[2 * peer + (sends ? 0 : 1)] = bundle.tally;
  }

  const TokenSchedule& schedule_;
  kernels::TokenSizes sizes_;
  kernels::Site site_;
  int rank_;
  int ranks_;
  RankRange domain_;
  std::span<const TokenInbox> inboxes_;
  Carver& carver_;
  Backend& backend_;
  std::vector<const std::uint32_t*> tokens_shipped_;
  std::vector<const std::uint32_t*> answers_shipped_;
  TokenWiring wiring_;
};

}  // namespace

TokenInbox TokenInbox::carve(Carver& carver, const kernels::TokenSizes& sizes, int rank, int ranks,
                             std::uint32_t blocks) {
  const ExpertRange experts = ExpertRange::of(rank, static_cast<int>(sizes.experts), ranks);
  return {carver.take<std::uint64_t>(Bytes{blocks} * ranks),
          carver.take_bundle(sizes, Bytes{sizes.capacity} * ranks, experts, tally_words_for(sizes, ranks) * ranks)};
}

RankRange RankRange::around(int rank, const Layout& layout) {
  const auto end = std::ranges::upper_bound(layout.domain_starts, rank);
  return {end[-1], end[0]};
}

TokenWiring wire_tokens(const AgreedTerms& terms, const kernels::Site& site, std::span<const TokenInbox> inboxes,
                        std::uint32_t blocks, Carver& carver, Backend& backend) {
  return TokenWirer(terms, site, inboxes, carver, backend).wire(blocks);
}

}  // namespace tutti
