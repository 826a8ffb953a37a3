#include "validation/team_communicator.hpp"

#include "algorithms/registry.hpp"
#include "models/names.hpp"

namespace tutti {

TeamCommunicator::TeamCommunicator(const Team& team, CollectiveLibrary library, CommunicatorOptions options)
    : team_(team), library_(std::move(library)), standard_api_(options.standard_api), comms_(team.ranks()) {
  const ncclUniqueId id = team.new_unique_id(library_);
  team.run([&](int rank) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.maxCTAs = options.max_blocks.value_or(NCCL_CONFIG_UNDEF_INT);
    library_.check(TUTTI_FUNCTION(library_, ncclCommInitRankConfig)(&comms_[rank], team.ranks(), id, rank, &config));
  });
}

TeamCommunicator::~TeamCommunicator() {
  try {
    // An abort might cut off what a slower process has yet to receive.
    const auto end =
        team_.is_out_of_step() ? TUTTI_FUNCTION(library_, ncclCommAbort) : TUTTI_FUNCTION(library_, ncclCommDestroy);
    team_.run([&](int rank) { end(comms_[rank]); });
  } catch (const std::exception&) {  // The GPU has failed, and whoever was using it has said so.
  }
}

void TeamCommunicator::call(int rank, const Call& call, const void* input, void* output) const {
  cudaStream_t stream = team_.device(rank).stream();
  // A send and a receive must not share a buffer, so only Tutti's own call shifts in place.
  if (!standard_api_ || call.collective != Collective::sendrecv || input == output) {
    return library_.call(call, input, output, comms_[rank], stream);
  }
  const int ranks = team_.ranks();
  library_.exchange(call, input, (rank + 1) % ranks, output, call.source_of(rank, 0, ranks), comms_[rank], stream);
}

void TeamCommunicator::force(const Constraints& constraints) const {
  const tuttiChoice_t choice{constraints.algorithm == nullptr ? nullptr : constraints.algorithm->name.data(),
                             constraints.protocol ? name_of(*constraints.protocol).data() : nullptr,
                             constraints.channels.value_or(0)};
  for (ncclComm_t comm : std::span(comms_).subspan(team_.first_rank(), team_.own_ranks())) {
    library_.check(TUTTI_FUNCTION(library_, tuttiCommForceChunked)(comm, choice, constraints.chunk));
  }
}

int TeamCommunicator::max_channels() const {
  int channels = 0;
  library_.check(TUTTI_FUNCTION(library_, tuttiCommMaxChannels)(comms_[team_.first_rank()], &channels));
  return channels;
}

bool TeamCommunicator::allows_direct() const {
  int allows = 0;
  library_.check(TUTTI_FUNCTION(library_, tuttiCommAllowsDirect)(comms_[team_.first_rank()], &allows));
  return allows != 0;
}

std::optional<Choice> TeamCommunicator::choice_for(const Call& last) const {
  if (last.count == 0 || (standard_api_ && last.collective == Collective::sendrecv)) return std::nullopt;
  tuttiChoice_t choice{};
  library_.check(TUTTI_FUNCTION(library_, tuttiCommLastChoice)(comms_[team_.first_rank()], &choice));
  if (choice.algorithm == nullptr) return std::nullopt;
  std::size_t chunk = 0;
  library_.check(TUTTI_FUNCTION(library_, tuttiCommLastChunk)(comms_[team_.first_rank()], &chunk));
  return Choice{&find_algorithm(choice.algorithm), parse_name<Protocol>(choice.protocol), choice.channels, chunk};
}

Bytes TeamCommunicator::bytes_sent(int from, int to) const {
  unsigned long long bytes = 0;
  library_.check(TUTTI_FUNCTION(library_, tuttiCommBytesSent)(comms_[from], to, &bytes));
  return bytes;
}

}  // namespace tutti
