#pragma once

#include <string>
#include <vector>

#include "models/fabric.hpp"
#include "models/workload.hpp"

namespace tutti {

/// The time that no algorithm can beat, from what must enter or leave each GPU and each NVLink domain.
class LowerBound {
 public:
  LowerBound(const Fabric& fabric, Collective collective, int root);

  /// `size` is the call's larger buffer.
  [[nodiscard]] Seconds for_size(Bytes size) const { return static_cast<double>(size) * per_byte_; }
  /// The boundary that sets it.
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  Seconds per_byte_{};
  std::string cause_ = "nothing";
};

}  // namespace tutti
