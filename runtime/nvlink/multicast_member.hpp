#pragma once

#include "kernels/multicast_launch.hpp"
#include "runtime/backend.hpp"
#include "runtime/descriptor.hpp"

namespace tutti {

struct MulticastShape {
  int rank = 0;
  int ranks = 0;
  Bytes bytes = 0;  ///< Of each copy.
  bool across_hosts = false;
};

/// What names a multicast object: a fabric handle across hosts, and otherwise a descriptor.
struct MulticastHandle {
  InboxHandle fabric;
  Descriptor descriptor;
};

/// One device's part in one multicast object. The steps come in this order, and throw RuntimeError.
class MulticastMember {
 public:
  MulticastMember() = default;
  MulticastMember(const MulticastMember&) = delete;
  MulticastMember& operator=(const MulticastMember&) = delete;
  virtual ~MulticastMember() = default;

  /// One rank creates the object, and the others open it.
  virtual MulticastHandle create() = 0;
  virtual void open(const MulticastHandle& handle) = 0;
  /// Adds the device, with a zeroed copy.
  virtual void join() = 0;
  /// Blocks until every rank has joined, and so for ever if one never does.
  virtual kernels::MulticastViews bind() = 0;

  /// Takes its turn among the backend's launches.
  virtual void launch(const kernels::MulticastLaunch& launch, DataType type, cudaStream_t stream) = 0;
  /// One that waits for none of the user's.
  [[nodiscard]] virtual cudaStream_t own_stream() const = 0;
};

}  // namespace tutti
