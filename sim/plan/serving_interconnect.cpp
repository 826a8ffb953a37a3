#include "sim/plan/serving_interconnect.hpp"

namespace tutti::serving {

Interconnect::Interconnect(const Topology& topology, const plan::Libraries& libraries)
    : named_(topology, libraries.collectives, libraries.tokens) {
  if (!libraries.collectives && topology.nvlink && topology.vendor) own_.emplace(topology, Library::tutti);
}

CommunicationTime Interconnect::collective(Collective collective, RankGroup group, double bytes) {
  const CommunicationTime named = named_.collective(collective, group, bytes);
  if (!own_ || collective != Collective::all_reduce || group.ranks * group.stride > topology().gpus_per_domain())
    return named;
  const CommunicationTime own = own_->collective(collective, group, bytes);
  return own.time < named.time ? own : named;
}

CommunicationTime Interconnect::exchange(const TokenShape& shape, int ranks, double tokens) {
  return named_.tokens(TokenPhase::dispatch, shape, {ranks}, tokens) +
         named_.tokens(TokenPhase::combine, shape, {ranks}, tokens);
}

}  // namespace tutti::serving
