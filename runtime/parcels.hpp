#pragma once

#include <span>
#include <vector>

#include "kernels/launch.hpp"
#include "runtime/request.hpp"

namespace tutti {

/// The sends and receives of one kernel.
struct Batch {
  std::vector<kernels::Parcel> parcels;
  std::uint32_t blocks = 0;
};

/// Kernels to run in turn, which cannot deadlock however other ranks' transfers are divided.
std::vector<Batch> pack_parcels(std::span<const Transfer> transfers, const kernels::Site& site,
                                std::uint32_t most_blocks);

/// A collective that only moves data, as the transfers of `rank`.
std::vector<Transfer> transfers_of(const Request& request, int rank, int ranks);

}  // namespace tutti
