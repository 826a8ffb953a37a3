#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/direct_access.hpp"
#include "runtime/request.hpp"

namespace tutti {

/// Turns sends and receives into the parameters of kernels.
class Packer {
 public:
  using Exchange = kernels::Exchange<kernels::max_parcels>;
  using Launch = std::function<void(const Exchange& exchange, std::uint32_t blocks)>;

  /// `transports` and `direct` must outlast it.
  Packer(const kernels::Site& site, const kernels::FifoSet& lines, Transports& transports, const DirectAccess& direct,
         std::uint32_t most_blocks);

  /// The kernels are to run in turn, and cannot deadlock however other ranks' transfers are divided.
  void pack(std::span<const Transfer> transfers, std::uint32_t mark, kernels::Trim trim, const Launch& launch);

 private:
  [[nodiscard]] kernels::Parcel parcel_of(const Transfer& transfer) const;
  void add(const kernels::Parcel& parcel);
  void flush(const Launch& launch);
  void divide(const Launch& launch);

  Transports& transports_;
  const DirectAccess& direct_;
  std::uint32_t most_blocks_;
  std::unique_ptr<Exchange> exchange_ = std::make_unique<Exchange>();
  std::vector<kernels::Parcel> parcels_;
  std::vector<int> peers_;
};

/// A collective that only moves data, as the transfers of `rank`.
std::vector<Transfer> transfers_of(const Request& request, int rank, int ranks);

}  // namespace tutti
