#include <climits>
#include <cstring>
#include <stdexcept>

#include "kernels/entry_points.hpp"
#include "runtime/backend.hpp"
#include "runtime/host_allocations.hpp"
#include "runtime/nvlink/multicast_member.hpp"
#include "runtime/shared_memory.hpp"

namespace tutti {
namespace {

class HostInbox final : public Inbox {
 public:
  explicit HostInbox(Bytes bytes) : file_(bytes), mapping_(file_.map(0, bytes)) {}

  [[nodiscard]] std::byte* address() const override { return mapping_->address(); }
  [[nodiscard]] kernels::Status* status() const override { return status_.get(); }
  [[nodiscard]] int device() const override { return -1; }
  [[nodiscard]] InboxHandle handle() const override { return file_.handle(); }

 private:
  SharedFile file_;
  std::unique_ptr<Memory> mapping_;
  std::unique_ptr<kernels::Status> status_ = std::make_unique<kernels::Status>();
};

class Borrowed final : public Memory {
 public:
  explicit Borrowed(std::byte* address) : address_(address) {}
  [[nodiscard]] std::byte* address() const override { return address_; }

 private:
  std::byte* address_;
};

class HostBackend final : public Backend {
 public:
  [[nodiscard]] DeviceInfo info() const override { return {BackendKind::host, {}, INT_MAX, UINT64_MAX}; }
  std::shared_ptr<Inbox> make_inbox(Bytes bytes, bool /*across_hosts*/) override {
    return std::make_shared<HostInbox>(bytes);
  }
  std::unique_ptr<Memory> allocate(Bytes bytes) override { return SharedFile(bytes).map(0, bytes); }

  void allow_access(const Inbox& /*inbox*/) override {}
  std::unique_ptr<Memory> map_inbox(const InboxHandle& handle, Bytes bytes) override {
    return SharedFile(handle).map(0, bytes);
  }
  std::unique_ptr<Memory> map_host(std::byte* address, Bytes /*bytes*/) override {
    return std::make_unique<Borrowed>(address);
  }

  [[nodiscard]] bool peers_can_reach(const void* /*buffer*/) const override { return true; }
  [[nodiscard]] std::uint64_t identity_of(const void* buffer) const override {
    return identity_of_host_allocation(buffer);
  }
  [[nodiscard]] std::optional<SharedBuffer> share(const void* buffer, Bytes bytes) const override {
    return share_host_allocation(buffer, bytes);
  }

  std::unique_ptr<MulticastMember> make_multicast(const MulticastShape& /*shape*/) override { return nullptr; }

  void copy(void* to, const void* from, Bytes bytes) override { std::memcpy(to, from, bytes); }
  [[nodiscard]] bool launch_blocks() const override { return true; }
  [[nodiscard]] Limits limits() const override { return {1, kernels::max_hop_calls, false}; }
  void launch(const kernels::Launch& launch, std::uint64_t /*vectors*/, cudaStream_t /*stream*/) override {
    kernels::run_on_host(launch);
  }
  void launch(const kernels::LineLaunch& launch, Protocol protocol, std::uint32_t /*blocks*/, std::uint64_t /*vectors*/,
              cudaStream_t /*stream*/) override {
    kernels::run_on_host(launch, protocol);
  }
  void launch(const kernels::HopGroup<kernels::max_hop_calls>& group, std::uint32_t /*blocks*/,
              std::uint64_t /*vectors*/, cudaStream_t /*stream*/) override {
    kernels::run_on_host(group);
  }
  void launch(const kernels::LoneHop& /*hop*/, std::uint32_t /*blocks*/, cudaStream_t /*stream*/) override {
    throw std::logic_error("the host has no rows of threads");
  }
  void launch(const kernels::Exchange<kernels::max_parcels>& exchange, std::uint32_t /*blocks*/,
              cudaStream_t /*stream*/) override {
    kernels::run_on_host(exchange);
  }
  void launch(const kernels::TokenLaunch& launch, std::uint32_t /*blocks*/, cudaStream_t /*stream*/) override {
    kernels::run_on_host(launch);
  }
  void drain() override {}
};

}  // namespace

std::unique_ptr<Backend> make_host_backend() {
  return std::make_unique<HostBackend>();
}

}  // namespace tutti
