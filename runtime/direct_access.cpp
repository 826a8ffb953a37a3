#include "runtime/direct_access.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace tutti {

DirectAccess::DirectAccess(Bootstrap& bootstrap, Backend& backend, const Roster& roster, const Transports& transports,
                           const InboxLayout& layout)
    : bootstrap_(bootstrap),
      backend_(backend),
      roster_(roster),
      table_(reinterpret_cast<std::uint64_t*>(transports.inbox().address() + layout.window_table)) {
  const bool allowed = roster.allows_direct_access() && transports.slowest() == Transport::peer_memory;
  in_one_process_ = allowed && roster.shares_addresses();
  maps_windows_ = allowed && !in_one_process_;
}

kernels::Window DirectAccess::window_of(const void* buffer, Bytes bytes) const {
  if (in_one_process_) return backend_.peers_can_reach(buffer) ? kernels::whole_process : kernels::no_window;
  for (const auto& [window, mapped] : windows_) {
    const Bytes offset = std::bit_cast<std::uintptr_t>(buffer) - mapped.start;
    if (offset < mapped.bytes && bytes <= mapped.bytes - offset && backend_.identity_of(buffer) == mapped.identity)
      return window;
  }
  return kernels::no_window;
}

kernels::Window DirectAccess::add_window(void* buffer, Bytes bytes) {
  if (!maps_windows_) return kernels::no_window;
  struct Card {
    std::optional<SharedBuffer> shared;
    std::uintptr_t address;
    std::bitset<kernels::window_rows> taken;
  };
  Card own{{}, std::bit_cast<std::uintptr_t>(buffer), {}};
  try {
    if (bytes > 0) own.shared = backend_.share(buffer, bytes);
  } catch (const RuntimeError& error) {
    log(Subsystem::reg, "the window at {} cannot be shared: {}", buffer, error.what());
  }
  for (const auto& entry : windows_) own.taken.set(entry.first);
  const std::vector<Card> cards = bootstrap_.all_gather(own);

  std::uint32_t free = kernels::whole_process + 1;
  const auto is_taken = [&](const Card& card) { return card.taken[free]; };
  while (free < kernels::window_rows && std::ranges::any_of(cards, is_taken)) ++free;
  if (free == kernels::window_rows ||
      !std::ranges::all_of(cards, [](const Card& card) { return card.shared.has_value(); })) {
    log(Subsystem::reg, "the window at {} stays staged: {}", buffer,
        free == kernels::window_rows ? "too many are open" : "some rank's memory cannot be shared");
    return kernels::no_window;
  }

  Mapped mapped{own.address, bytes, backend_.identity_of(buffer), {}};
  std::vector<std::uint64_t> row = {bytes};
  try {
    for (int peer = 0; peer < roster_.ranks(); ++peer) {
      if (roster_[peer].process == roster_[roster_.rank()].process) {
        row.push_back(cards[peer].address);
        continue;
      }
      const SharedBuffer shared = cards[peer].shared.value_or(SharedBuffer{});
      const Memory& memory = *mapped.peers.emplace_back(backend_.map_inbox(shared.allocation, shared.allocation_bytes));
      row.push_back(std::bit_cast<std::uintptr_t>(memory.address() + shared.offset));
    }
  } catch (const RuntimeError& error) {
    warn_once(fmt::format("a window cannot be mapped, so calls on it are staged: {}", error.what()));
  }
  const auto complete = static_cast<char>(row.size() == kernels::window_row_words(roster_.ranks()));
  if (std::ranges::count(bootstrap_.all_gather(complete), 0) > 0) return kernels::no_window;

  const auto window = static_cast<kernels::Window>(free);
  write_row(window, row);
  windows_.emplace(window, std::move(mapped));
  has_had_windows_ = true;
  log(Subsystem::reg, "all ranks have mapped the window at {}", buffer);
  return window;
}

void DirectAccess::remove_window(kernels::Window window) {
  write_row(window, {0});
  windows_.erase(window);
}

void DirectAccess::write_row(kernels::Window window, const std::vector<std::uint64_t>& row) {
  backend_.copy(table_ + window * kernels::window_row_words(roster_.ranks()), row.data(), std::span(row).size_bytes());
}

}  // namespace tutti
