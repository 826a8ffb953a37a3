#pragma once

#include <functional>
#include <map>

#include "algorithms/schedule.hpp"
#include "runtime/nvlink/multicast_member.hpp"
#include "runtime/transports.hpp"

namespace tutti {

/// A rank's way to reduce and multicast in an NVSwitch (NVLS). Either all ranks have one that works, or none has.
class Multicast {
 public:
  /// All ranks make theirs together. `site` is any of the rank's. The backend must outlast it.
  Multicast(Bootstrap& bootstrap, Backend& backend, const Roster& roster, Transport slowest,
            const LibraryCosts& library, const kernels::Site& site, kernels::Status& status);

  [[nodiscard]] bool works() const { return member_ != nullptr; }
  /// `schedule` is one of `nvls`, and the call's protocol is Simple.
  void launch(const kernels::Launch& call, const Schedule& schedule, DataType type, cudaStream_t stream);

 private:
  [[nodiscard]] bool all_manage(Bootstrap& bootstrap, const std::function<void()>& step) const;
  bool share(Bootstrap& bootstrap);
  void probe(Backend& backend, const kernels::Site& site, kernels::Status& status);

  kernels::MulticastLayout layout_;
  Bytes probe_offset_;
  MulticastShape shape_;
  std::unique_ptr<MulticastMember> member_;
  kernels::MulticastViews views_{};
  std::map<Collective, kernels::MulticastProgram> programs_;
};

}  // namespace tutti
