#include "runtime/transports.hpp"

#include <algorithm>
#include <cstring>

#include "models/hash.hpp"
#include "runtime/bootstrap/wire.hpp"
#include "runtime/error.hpp"
#include "runtime/local_listing.hpp"
#include "runtime/log.hpp"
#include "runtime/network/nearest_nic.hpp"
#include "runtime/shared_memory.hpp"

namespace tutti {
namespace {

std::string_view name_of(Transport transport) {
  return transport == Transport::peer_memory   ? "peer memory"
         : transport == Transport::host_memory ? "shared host memory"
                                               : "UCX";
}

std::vector<std::vector<int>> islands_of(const Roster& roster) {
  std::map<std::uint64_t, std::vector<int>> members;
  for (int rank = 0; rank < roster.ranks(); ++rank) members[roster.island_of(rank)].push_back(rank);
  std::vector<std::vector<int>> islands;
  for (auto& entry : members) islands.push_back(std::move(entry.second));
  return islands;
}

bool spans_hosts(const Roster& roster, const std::vector<int>& ranks) {
  return std::ranges::any_of(ranks, [&](int rank) { return roster[rank].host != roster[ranks.front()].host; });
}

}  // namespace

Transports::Transports(Bootstrap& bootstrap, Backend& backend, const Roster& roster, const InboxLayout& layout)
    : bootstrap_(bootstrap),
      backend_(backend),
      roster_(roster),
      layout_(layout),
      neighbours_(roster.neighbours()),
      islands_(islands_of(roster)),
      inbox_(make_inbox(layout.bytes)),
      mailboxes_(roster.ranks()) {
  const Pairs apart = [&](int a, int b) { return !is_joined(a, b); };
  join_peer_memory();
  if (any_pair([&](int a, int b) { return apart(a, b) && roster.may_share_host_memory(a, b); })) join_host_memory();
  slowest_in_island_ = any_pair(apart) ? Transport::network : tried_;
  slowest_ = islands_.size() > 1 ? Transport::network : slowest_in_island_;
  if (slowest_ == Transport::network) start_network();

  headers_.push_back(nullptr);
  backend.copy(inbox_->address() + layout.header_table, headers_.data(), std::span(headers_).size_bytes());
  backend.copy(inbox_->address() + layout.mailbox_table, mailboxes_.data(), std::span(mailboxes_).size_bytes());
}

kernels::Site Transports::site_for(std::size_t fifo_set) const {
  std::byte* inbox = inbox_->address();
  return {.header = reinterpret_cast<kernels::InboxHeader*>(inbox),
          .headers = reinterpret_cast<kernels::InboxHeader* const*>(inbox + layout_.header_table),
          .status = inbox_->status_for_kernels(),
          .mailboxes = reinterpret_cast<const kernels::Mailboxes*>(inbox + layout_.mailbox_table),
          .counters = reinterpret_cast<kernels::Counters*>(inbox + layout_.counters[fifo_set]),
          .fifos = layout_.fifos[fifo_set],
          .rank = static_cast<std::uint32_t>(roster_.rank()),
          .ranks = static_cast<std::uint32_t>(roster_.ranks())};
}

Bytes Transports::place_of(int rank) const {
  return (std::ranges::lower_bound(neighbours_, rank) - neighbours_.begin()) * layout_.mailbox_bytes;
}

bool Transports::is_joined(int a, int b) const {
  const auto failed = failed_.find(std::minmax(a, b));
  if (failed == failed_.end() && roster_.may_write_directly(a, b)) return true;
  return tried_ == Transport::host_memory && roster_.may_share_host_memory(a, b) &&
         (failed == failed_.end() || failed->second == Transport::peer_memory);
}

// Every rank looks at every island, so that all take the same steps.
bool Transports::any_pair(const Pairs& condition) const {
  return std::ranges::any_of(islands_, [&](const std::vector<int>& ranks) {
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (std::ranges::any_of(std::span(ranks).first(i), [&](int other) { return condition(other, ranks[i]); }))
        return true;
    }
    return false;
  });
}

std::byte* Transports::keep(std::shared_ptr<Memory> memory) {
  return mapped_.emplace_back(std::move(memory))->address();
}

std::shared_ptr<Inbox> Transports::make_inbox(Bytes bytes) const {
  return backend_.make_inbox(bytes, spans_hosts(roster_, neighbours_));
}

Transports::Card Transports::card_of(const Inbox& inbox, std::uint64_t serial) const {
  const int rank = roster_.rank();
  const auto is_local = [&](int peer) { return roster_[peer].process == roster_[rank].process; };
  Card card{serial, {}};
  try {
    if (!std::ranges::all_of(neighbours_, is_local)) card.handle = inbox.handle();
  } catch (const RuntimeError& error) {  // Peers then fail to map it, and say so.
    log(Subsystem::p2p, "rank {} cannot share its memory: {}", rank, error.what());
  }
  return card;
}

std::shared_ptr<Memory> Transports::reach(int peer, const Card& card, Bytes bytes) const {
  const Member& own = roster_[roster_.rank()];
  if (roster_[peer].process == own.process) {
    std::shared_ptr<Inbox> inbox = LocalListing::find(card.serial);
    if (!inbox) throw RuntimeError(ncclRemoteError, "rank {} has failed", peer);
    backend_.allow_access(*inbox);
    return inbox;
  }
  if (roster_[peer].host == own.host || card.handle.across_hosts) return backend_.map_inbox(card.handle, bytes);
  throw RuntimeError(ncclSystemError, "rank {} could make no fabric handle; is IMEX running?", peer);
}

void Transports::join_peer_memory() {
  const int rank = roster_.rank();
  const LocalListing listing(inbox_);
  const std::vector<Card> cards = bootstrap_.all_gather(card_of(*inbox_, listing.serial()));

  const Pairs allowed = [&](int a, int b) { return roster_.may_write_directly(a, b); };
  join(Transport::peer_memory, allowed, [&](int peer) {
    const std::shared_ptr<Memory> theirs = reach(peer, cards[peer], layout_.bytes);
    return kernels::Mailboxes{inbox_->address() + layout_.mailboxes + place_of(peer),
                              keep(theirs) + layout_.mailboxes + place_of(rank)};
  });
  for (const int peer : neighbours_) {
    if (!is_joined(rank, peer)) continue;
    headers_.push_back(
        reinterpret_cast<kernels::InboxHeader*>(mailboxes_[peer].outgoing - layout_.mailboxes - place_of(rank)));
  }
}

void Transports::join_host_memory() {
  const SharedFile own(neighbours_.size() * layout_.mailbox_bytes);
  const std::vector<SharedName> names = bootstrap_.all_gather(own.name());
  const auto mailbox_in = [&](const SharedFile& file, int sender) {
    const Memory& pages = *host_memory_.emplace_back(file.map(place_of(sender), layout_.mailbox_bytes));
    return keep(backend_.map_host(pages.address(), layout_.mailbox_bytes));
  };
  const Pairs wanted = [&](int a, int b) { return !is_joined(a, b) && roster_.may_share_host_memory(a, b); };
  join(Transport::host_memory, wanted, [&](int peer) {
    return kernels::Mailboxes{mailbox_in(own, peer), mailbox_in(SharedFile(names[peer]), roster_.rank())};
  });
}

// Each side writes a word into the other's mailbox. All ranks then learn which pairs did not get theirs.
void Transports::join(Transport transport, const Pairs& wanted, const Attempt& attempt) {
  const int rank = roster_.rank();
  const auto word_from = [&](int sender) { return hash_of(bootstrap_.job_id(), sender); };
  std::vector<int> peers = neighbours_;
  std::erase_if(peers, [&](int peer) { return !wanted(rank, peer); });
  std::vector<int> failures;
  std::string cause = "a probe did not arrive";
  const auto each_peer = [&](const auto& step) {
    for (const int peer : peers) {
      try {
        if (std::ranges::count(failures, peer) == 0 && !step(peer)) failures.push_back(peer);
      } catch (const RuntimeError& error) {
        if (peer == rank) throw;
        failures.push_back(peer);
        cause = error.what();
      }
    }
  };
  each_peer([&](int peer) {
    const std::uint64_t word = word_from(rank);
    mailboxes_[peer] = attempt(peer);
    backend_.copy(mailboxes_[peer].outgoing, &word, sizeof word);
    return true;
  });
  bootstrap_.barrier();
  each_peer([&](int peer) {
    std::uint64_t word = 0;
    backend_.copy(&word, mailboxes_[peer].incoming, sizeof word);
    return word == word_from(peer);
  });

  const auto all_failures = bootstrap_.all_gather_bytes(std::as_bytes(std::span(failures)));
  for (int other = 0; other < roster_.ranks(); ++other) {
    std::vector<int> theirs(all_failures[other].size() / sizeof(int));
    std::ranges::copy(all_failures[other], reinterpret_cast<std::byte*>(theirs.data()));
    for (const int peer : theirs) failed_[std::minmax(other, peer)] = transport;
  }
  tried_ = transport;
  for (const int peer : peers) {
    if (!is_joined(rank, peer)) mailboxes_[peer] = {};
    log(transport == Transport::peer_memory ? Subsystem::p2p : Subsystem::shm, "rank {} to rank {}: {} {}", rank, peer,
        name_of(transport), is_joined(rank, peer) ? "works" : "does not work");
  }
  const auto first_failing = std::ranges::find_if(all_failures, [](const auto& bytes) { return !bytes.empty(); });
  if (first_failing - all_failures.begin() == rank) {
    warn_once(fmt::format("{} does not work between some ranks, which fall back on a slower transport: {}",
                          name_of(transport), cause));
  }
}

void Transports::start_network() {
  const int rank = roster_.rank();
  std::vector<std::string> bus_ids;
  int place = 0;
  for (int other = 0; other < roster_.ranks(); ++other) {
    if (roster_[other].host != roster_[rank].host) continue;
    bus_ids.emplace_back(roster_[other].device.bus_id.data());
    place += other < rank ? 1 : 0;
  }
  const std::optional<std::string> nic = nearest_nic(bus_ids[place], bus_ids, place);
  log(Subsystem::net, "rank {} uses UCX on {}", rank, nic.value_or("TCP"));
  const MailboxShape shape{{layout_.fifos[static_cast<std::size_t>(Protocol::simple)], layout_.fifos[parcel_fifos]},
                           layout_.proxied_bytes};
  proxy_ = std::make_unique<Proxy>(shape, nic);

  const std::uint64_t secret = bootstrap_.all_gather(meeting::random_word()).front();
  proxy_->start(rank, bootstrap_.all_gather_bytes(proxy_->address()), secret);
}

void Transports::connect_network(int peer) {
  const kernels::Mailboxes staged = proxy_->mailboxes(peer);
  const kernels::Mailboxes boxes{keep(backend_.map_host(staged.incoming, layout_.proxied_bytes)),
                                 keep(backend_.map_host(staged.outgoing, layout_.proxied_bytes))};
  backend_.copy(inbox_->address() + layout_.mailbox_table + peer * sizeof boxes, &boxes, sizeof boxes);
  mailboxes_[peer] = boxes;
  log(Subsystem::net, "rank {} to rank {}: UCX", roster_.rank(), peer);
}

void Transports::flush(const std::atomic<bool>& cancel) {
  if (proxy_) proxy_->flush(cancel);
}

}  // namespace tutti
