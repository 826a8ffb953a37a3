#include "validation/tokens/token_mover.hpp"

namespace tutti {
namespace {

/// These blocks wait for nobody, so they may take more than a rank's share of the GPU.
std::uint32_t packing_blocks(const Team& team, const kernels::TokenSizes& sizes) {
  const std::optional<int> all = team.device(team.first_rank()).multiprocessors();
  return all ? token_blocks_for(sizes, std::max(1, std::min(*all, 2 * *all / team.ranks_per_gpu()))) : 1;
}

Bytes words_between(const std::vector<kernels::Bundle>& bundles) {
  return bundles.size() < 2 ? 0 : bundles[1].tally - bundles[0].tally;
}

}  // namespace

PackingMover::Seat::Seat(Carver& carver, const kernels::TokenSizes& sizes, int rank, int ranks) {
  const auto bundle_for = [&](int destination) {
    return carver.take_bundle(sizes, sizes.capacity,
                              ExpertRange::of(destination, static_cast<int>(sizes.experts), ranks),
                              tally_words_for(sizes, ranks));
  };
  for (int peer = 0; peer < ranks; ++peer) sent.push_back(bundle_for(peer));
  for (int peer = 0; peer < ranks; ++peer) received.push_back(bundle_for(rank));
  counts = carver.take<std::uint32_t>(2 * static_cast<Bytes>(ranks));
  launch.site.status = carver.take<kernels::Status>(1);
  launch.site.ranks = ranks;
  launch.sizes = sizes;
  launch.tokens = sizes.capacity;
  launch.totals = {.tallies = nullptr,
                   .tally_stride = words_between(received),
                   .counts = counts + ranks,
                   .expert_counts = carver.take<std::uint32_t>(received.front().expert_count),
                   .local_experts = received.front().expert_count};
  launch.own.from.tally = carver.take<std::uint32_t>(1);
  launch.own.to = carver.take<kernels::Bundle>(ranks);
  launch.own.target_of = carver.take<std::uint16_t>(sizes.experts);
  launch.own.places = carver.take<std::uint32_t>(Bytes{sizes.capacity} * sizes.top_k);
}

PackingMover::Room::Room(const Team& team, const TeamCommunicator& comm, const TokenShape& shape, int tokens)
    : team_(team), comm_(comm), parts_(team.ranks()) {
  const CollectiveLibrary& library = comm.library();
  const auto allocate = [&](int rank) {
    Carver needed;
    const Seat measured(needed, token_sizes_of(shape, tokens), rank, team.ranks());
    Part& part = parts_[rank];
    library.check(TUTTI_FUNCTION(library, ncclMemAlloc)(&part.on_device, needed.used()));
    library.check(TUTTI_FUNCTION(library, ncclCommRegister)(comm.handle(rank), part.on_device, needed.used(),
                                                            &part.registration));
    part.on_host =
        reinterpret_cast<std::uint32_t*>(team.device(rank).allocate_on_host(2 * sizeof *part.on_host * team.ranks()));
  };
  team.succeed_together([&] { team.run(allocate); });
}

PackingMover::Room::~Room() {
  if (std::uncaught_exceptions() > 0) return;  // Freeing would wait for a call that may never end.
  const CollectiveLibrary& library = comm_.library();
  try {
    team_.run([&](int rank) {
      TUTTI_FUNCTION(library, ncclCommDeregister)(comm_.handle(rank), parts_[rank].registration);
    });
    team_.run([&](int rank) { TUTTI_FUNCTION(library, ncclMemFree)(parts_[rank].on_device); });
  } catch (const std::exception&) {  // The GPU has failed, and whoever was using it has said so.
  }
}

PackingMover::PackingMover(const Team& team, const TeamCommunicator& comm, const TokenShape& shape, int tokens,
                           Form form, const Room& room)
    : team_(team),
      comm_(comm),
      sizes_(token_sizes_of(shape, tokens)),
      form_(form),
      room_(room),
      blocks_(packing_blocks(team, sizes_)),
      seats_(team.ranks()) {
  std::vector<std::uint16_t> target_of(shape.experts);
  for (int expert = 0; expert < shape.experts; ++expert)
    target_of[expert] = rank_of_expert(expert, shape.experts, team.ranks());
  team.run([&](int rank) {
    Carver carver(static_cast<std::byte*>(room[rank].on_device));
    const Seat& seat = seats_[rank] = Seat(carver, sizes_, rank, team.ranks());
    std::vector<kernels::Bundle> to = seat.sent;
    to[rank] = seat.received[rank];
    team.device(rank).upload(seat.launch.own.to, to);
    team.device(rank).upload(seat.launch.own.target_of, target_of);
  });
}

TokenMover::Arrivals PackingMover::arrivals(int rank) const {
  const Seat& seat = seats_[rank];
  return {seat.launch.totals.counts, seat.launch.totals.expert_counts, seat.received};
}

void PackingMover::run_kernel(int rank, kernels::TokenStep step, const kernels::Bundle& own) const {
  kernels::TokenLaunch launch = seats_[rank].launch;
  launch.step = step;
  launch.own.from = own;
  launch.own.from.tally = seats_[rank].launch.own.from.tally;
  team_.device(rank).launch(launch, blocks_);
}

void PackingMover::add_up(int rank, const kernels::Totals& totals) const {
  kernels::TokenLaunch launch = seats_[rank].launch;
  launch.step = kernels::TokenStep::add_up;
  launch.totals = totals;
  team_.device(rank).launch(launch, 1);
}

template <class MessageOf>
void PackingMover::exchange(int rank, MessageOf message) const {
  const CollectiveLibrary& library = comm_.library();
  const int ranks = team_.ranks();
  library.start_group();
  for (int distance = 1; distance < ranks; ++distance) {
    const int to = (rank + distance) % ranks;
    const int from = (rank + ranks - distance) % ranks;
    library.send(message(to, true), to, comm_.handle(rank), team_.device(rank).stream());
    library.receive(message(from, false), from, comm_.handle(rank), team_.device(rank).stream());
  }
  library.end_group();
}

void PackingMover::exchange_counts(int rank) const {
  const Seat& seat = seats_[rank];
  const int ranks = team_.ranks();
  add_up(rank, {seat.sent.front().tally, words_between(seat.sent), seat.counts, nullptr, 0});
  exchange(rank, [&](int peer, bool sends) {
    return std::as_writable_bytes(std::span(seat.counts + (sends ? 0 : ranks) + peer, 1));
  });
  team_.device(rank).copy(reinterpret_cast<std::byte*>(room_[rank].on_host), reinterpret_cast<std::byte*>(seat.counts),
                          2 * sizeof *seat.counts * ranks);
}

Bytes PackingMover::tokens_in(int rank, int peer, bool is_sent) const {
  if (form_ == Form::padded) return sizes_.capacity;
  return std::min(sizes_.capacity, room_[rank].on_host[(is_sent ? 0 : team_.ranks()) + peer]);
}

void PackingMover::dispatch(int rank, const kernels::Bundle& own) {
  const Seat& seat = seats_[rank];
  run_kernel(rank, kernels::TokenStep::spread, own);
  if (form_ == Form::counted) exchange_counts(rank);
  exchange(rank, [&](int peer, bool sends) {
    const kernels::Bundle& bundle = (sends ? seat.sent : seat.received)[peer];
    return Message(reinterpret_cast<std::byte*>(bundle.tally),
                   bundle.rows + tokens_in(rank, peer, sends) * sizes_.row_bytes);
  });
  kernels::Totals totals = seat.launch.totals;
  totals.tallies = seat.received.front().tally;
  add_up(rank, totals);
}

void PackingMover::combine(int rank, const kernels::Bundle& own) {
  const Seat& seat = seats_[rank];
  exchange(rank, [&](int peer, bool sends) {
    return Message((sends ? seat.received : seat.sent)[peer].answers,
                   tokens_in(rank, peer, !sends) * sizes_.answer_bytes);
  });
  run_kernel(rank, kernels::TokenStep::collect, own);
}

}  // namespace tutti
