#pragma once

#include <cstdint>

#include "runtime/descriptor.hpp"

namespace tutti {

/// Where a process of the same user and network namespace can leave a descriptor. It is a socket without a file.
/// Nothing here ever waits, and all of it throws RuntimeError.
class DescriptorDrop {
 public:
  /// Anyone can see the name, but not the secret.
  struct Address {
    std::uint64_t name = 0;
    std::uint64_t secret = 0;
  };

  DescriptorDrop();

  [[nodiscard]] Address address() const { return address_; }
  static void leave(const Address& address, const Descriptor& descriptor);
  /// After leave() has returned. It passes over whatever came without the secret.
  Descriptor collect();

 private:
  Address address_;
  Descriptor socket_;
};

}  // namespace tutti
