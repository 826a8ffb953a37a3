#pragma once

#include <unistd.h>

#include <cstdint>
#include <utility>

namespace tutti {

/// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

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
