#include "validation/tokens/token_mover.hpp"

namespace tutti {

OwnMover::OwnMover(const Team& team, const TeamCommunicator& comm, const TokenShape& shape, int tokens,
                   const char* algorithm)
    : team_(team),
      library_(comm.library()),
      sizes_(token_sizes_of(shape, tokens)),
      handles_(team.ranks()),
      buffers_(team.ranks()) {
  const ncclDataType_t type = shape.type == TokenType::bf16 ? ncclBfloat16 : ncclFloat8e4m3;
  const tuttiMoeShape_t given{shape.experts, shape.top_k, shape.hidden, tokens, type, algorithm};
  team.run([&](int rank) {
    library_.check(TUTTI_FUNCTION(library_, tuttiMoeCreate)(comm.handle(rank), &given, &handles_[rank]));
    library_.check(TUTTI_FUNCTION(library_, tuttiMoeGetBuffers)(handles_[rank], &buffers_[rank]));
  });
}

OwnMover::~OwnMover() {
  if (std::uncaught_exceptions() > 0) return;  // Other ranks may never come, and the communicator's end frees it all.
  try {
    team_.run([&](int rank) { TUTTI_FUNCTION(library_, tuttiMoeDestroy)(handles_[rank]); });
  } catch (const std::exception&) {  // The GPU has failed, which its next user will say.
  }
}

tuttiChoice_t OwnMover::choice() const {
  tuttiChoice_t choice{};
  library_.check(TUTTI_FUNCTION(library_, tuttiMoeGetChoice)(handles_[team_.first_rank()], &choice));
  return choice;
}

TokenMover::Arrivals OwnMover::arrivals(int rank) const {
  const tuttiMoeBuffers_t& buffers = buffers_[rank];
  kernels::Bundle all{};  // A check spoils it beforehand.
  all.rows = static_cast<std::byte*>(const_cast<void*>(buffers.rows));
  all.scales = const_cast<float*>(buffers.scales);
  all.experts = const_cast<int*>(buffers.experts);
  all.weights = const_cast<float*>(buffers.weights);
  all.tokens = const_cast<int*>(buffers.tokens);
  all.answers = static_cast<std::byte*>(buffers.answers);
  Arrivals arrivals{buffers.counts, buffers.expertCounts};
  for (int source = 0; source < team_.ranks(); ++source) arrivals.bundles.push_back(part_of(all, sizes_, source));
  return arrivals;
}

void OwnMover::dispatch(int rank, const kernels::Bundle& own) {
  library_.check(dispatch_(handles_[rank], own.rows, own.scales, own.experts, own.weights,
                           static_cast<int>(sizes_.capacity), team_.device(rank).stream()));
}

void OwnMover::combine(int rank, const kernels::Bundle& own) {
  library_.check(combine_(handles_[rank], buffers_[rank].answers, own.answers, static_cast<int>(sizes_.capacity),
                          team_.device(rank).stream()));
}

}  // namespace tutti
