#include "runtime/nvlink/tests/pretend_gpu.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <atomic>
#include <cstring>

#include "runtime/log.hpp"
#include "runtime/shared_memory.hpp"
#include "runtime/tests/processes.hpp"

namespace tutti {
namespace {

void fail_if(const PretendGpu& gpu, Defect defect) {
  if (gpu.defect == defect) throw RuntimeError(ncclUnhandledCudaError, "the driver refuses");
}

/// A multicast object is one file with every rank's copy, and then the number of ranks that have joined.
class PretendMulticast final : public MulticastMember {
 public:
  PretendMulticast(PretendGpu gpu, const MulticastShape& shape) : gpu_(std::move(gpu)), shape_(shape) {}
  ~PretendMulticast() override {
    if (memory_ != nullptr) munmap(memory_, file_bytes());
  }

  MulticastHandle create() override {
    fail_if(gpu_, Defect::create_fails);
    const SharedName name = file_.emplace(file_bytes()).name();
    map(name.descriptor);
    if (!shape_.across_hosts) return {{}, Descriptor(dup(name.descriptor))};
    MulticastHandle handle{{{}, true}, Descriptor()};
    std::memcpy(handle.fabric.bytes.data(), &name, sizeof name);
    return handle;
  }

  void open(const MulticastHandle& handle) override {
    fail_if(gpu_, Defect::open_fails);
    if (!shape_.across_hosts) return map(handle.descriptor.get());
    SharedName name;
    std::memcpy(static_cast<void*>(&name), handle.fabric.bytes.data(), sizeof name);
    map(file_.emplace(name).name().descriptor);
  }

  void join() override {
    fail_if(gpu_, Defect::join_fails);
    ++joined();
  }

  kernels::MulticastViews bind() override {
    EXPECT_EQ(joined().load(), shape_.ranks) << "the driver would block";
    fail_if(gpu_, Defect::bind_fails);
    for (int rank = 0; rank < shape_.ranks; ++rank) copies_.push_back(copy_of(rank));
    if (gpu_.defect == Defect::switch_misses_a_copy) copies_.pop_back();
    copies_.push_back(nullptr);
    return {copy_of(shape_.rank), copies_.data()};
  }

  void launch(const kernels::MulticastLaunch& launch, DataType type, cudaStream_t /*stream*/) override {
    fail_if(gpu_, Defect::launch_fails);
    kernels::multicast_on_host(launch, type);
  }
  [[nodiscard]] cudaStream_t own_stream() const override { return nullptr; }

 private:
  [[nodiscard]] Bytes file_bytes() const { return shape_.ranks * shape_.bytes + sizeof(int); }
  [[nodiscard]] std::byte* copy_of(int rank) const { return static_cast<std::byte*>(memory_) + rank * shape_.bytes; }
  [[nodiscard]] std::atomic_ref<int> joined() const {
    return std::atomic_ref(*reinterpret_cast<int*>(copy_of(shape_.ranks)));
  }
  void map(int descriptor) {
    memory_ = mmap(nullptr, file_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    ASSERT_NE(memory_, MAP_FAILED);
  }

  PretendGpu gpu_;
  MulticastShape shape_;
  std::optional<SharedFile> file_;
  void* memory_ = nullptr;
  std::vector<std::byte*> copies_;
};

class PretendInbox final : public Inbox {
 public:
  PretendInbox(std::shared_ptr<Inbox> real, bool across_hosts) : real_(std::move(real)), across_hosts_(across_hosts) {}

  [[nodiscard]] std::byte* address() const override { return real_->address(); }
  [[nodiscard]] InboxHandle handle() const override { return {real_->handle().bytes, across_hosts_}; }
  [[nodiscard]] kernels::Status* status() const override { return real_->status(); }
  [[nodiscard]] int device() const override { return real_->device(); }

 private:
  std::shared_ptr<Inbox> real_;
  bool across_hosts_;
};

class PretendBackend final : public Backend {
 public:
  explicit PretendBackend(PretendGpu gpu) : gpu_(std::move(gpu)) {}

  [[nodiscard]] DeviceInfo info() const override {
    return {BackendKind::cuda, {static_cast<char>(gpu_.id)}, 4, 50 << 20, {}, {}, gpu_.clique};
  }
  std::shared_ptr<Inbox> make_inbox(Bytes bytes, bool across_hosts) override {
    return std::make_shared<PretendInbox>(host_->make_inbox(bytes, false),
                                          across_hosts && gpu_.defect != Defect::no_imex);
  }
  std::unique_ptr<Memory> map_inbox(const InboxHandle& handle, Bytes bytes) override {
    if (handle.across_hosts) fail_if(gpu_, Defect::import_fails);
    return gpu_.defect == Defect::writes_vanish ? host_->allocate(bytes) : host_->map_inbox(handle, bytes);
  }
  std::unique_ptr<MulticastMember> make_multicast(const MulticastShape& shape) override {
    return gpu_.defect == Defect::no_multicast ? nullptr : std::make_unique<PretendMulticast>(gpu_, shape);
  }

  std::unique_ptr<Memory> allocate(Bytes bytes) override { return host_->allocate(bytes); }
  void allow_access(const Inbox& inbox) override { host_->allow_access(inbox); }
  std::unique_ptr<Memory> map_host(std::byte* address, Bytes bytes) override { return host_->map_host(address, bytes); }
  void copy(void* to, const void* from, Bytes bytes) override { host_->copy(to, from, bytes); }
  [[nodiscard]] bool launch_blocks() const override { return true; }
  [[nodiscard]] bool peers_can_reach(const void* /*buffer*/) const override { return false; }
  [[nodiscard]] std::uint64_t identity_of(const void* /*buffer*/) const override { return 0; }
  [[nodiscard]] std::optional<SharedBuffer> share(const void* /*buffer*/, Bytes /*bytes*/) const override { return {}; }
  [[nodiscard]] Limits limits() const override { return host_->limits(); }
  void launch(const kernels::Launch& launch, std::uint64_t vectors, cudaStream_t stream) override {
    host_->launch(launch, vectors, stream);
  }
  void launch(const kernels::LineLaunch& launch, Protocol protocol, std::uint32_t blocks, std::uint64_t vectors,
              cudaStream_t stream) override {
    host_->launch(launch, protocol, blocks, vectors, stream);
  }
  void launch(const kernels::HopGroup<kernels::max_hop_calls>& group, std::uint32_t blocks, std::uint64_t vectors,
              cudaStream_t stream) override {
    host_->launch(group, blocks, vectors, stream);
  }
  void launch(const kernels::LoneHop& hop, std::uint32_t blocks, cudaStream_t stream) override {
    host_->launch(hop, blocks, stream);
  }
  void launch(const kernels::Exchange<kernels::max_parcels>& exchange, std::uint32_t blocks,
              cudaStream_t stream) override {
    auto spoilt = exchange;
    if (gpu_.defect == Defect::sends_vanish) spoilt.parcels[0] = spoilt.parcels[--spoilt.count];  // They come first.
    host_->launch(spoilt, blocks, stream);
    if (gpu_.defect == Defect::receives_are_garbled) *spoilt.parcels[spoilt.count - 1].buffer ^= std::byte{1};
  }
  void launch(const kernels::TokenLaunch& launch, std::uint32_t blocks, cudaStream_t stream) override {
    host_->launch(launch, blocks, stream);
  }
  void drain() override {}

 private:
  PretendGpu gpu_;
  std::unique_ptr<Backend> host_ = make_host_backend();
};

void keep_to_loopback_and_log(int descriptor) {
  setenv("NCCL_SOCKET_IFNAME", "=lo", 1);
  setenv("NCCL_IB_HCA", "=absent", 1);
  setenv("NCCL_DEBUG", "INFO", 1);
  setenv("NCCL_DEBUG_SUBSYS", "NVLS,P2P,NET", 1);
  setenv("NCCL_DEBUG_FILE", "/dev/stderr", 1);
  dup2(descriptor, STDERR_FILENO);
  reset_log();
}

}  // namespace

std::vector<PretendGpu> gpus_of_one_host(int count) {
  std::vector<PretendGpu> gpus(count);
  for (int rank = 0; rank < count; ++rank) gpus[rank].id = rank;
  return gpus;
}

// Processes have an environment each, and each warns once. The first makes the id, so that this one starts no thread.
std::string on_pretend_gpus(const std::vector<PretendGpu>& gpus, const std::function<void(Communicator&)>& body) {
  const int ranks = static_cast<int>(gpus.size());
  std::array<int, 2> ids{};
  std::array<int, 2> logs{};
  EXPECT_TRUE(pipe(ids.data()) == 0 && pipe(logs.data()) == 0);
  const auto run = [&](int rank) {
    keep_to_loopback_and_log(logs[1]);
    setenv("NCCL_HOSTID", gpus[rank].host.c_str(), 1);
    try {
      ncclUniqueId id = rank == 0 ? make_unique_id() : ncclUniqueId{};
      for (int other = 1; rank == 0 && other < ranks; ++other) EXPECT_GT(write(ids[1], &id, sizeof id), 0);
      EXPECT_TRUE(rank == 0 || read(ids[0], &id, sizeof id) > 0);
      Communicator communicator(std::make_unique<PretendBackend>(gpus[rank]),
                                std::make_unique<Bootstrap>(id, ranks, rank), {});
      body(communicator);
      communicator.bootstrap().barrier();
    } catch (const std::exception& error) {
      EXPECT_FALSE(body) << error.what();
      std::fprintf(stderr, "%s\n", error.what());
    }
  };
  for (int rank = 0; rank < ranks; ++rank) fork_child([&] { run(rank); });
  for (const int descriptor : {ids[0], ids[1], logs[1]}) close(descriptor);
  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = read(logs[0], piece.data(), piece.size())) > 0;) text.append(piece.data(), size);
  close(logs[0]);
  for (int rank = 0, status = 0; rank < ranks; ++rank) EXPECT_TRUE(wait(&status) > 0 && status == 0) << text;
  return text;
}

int occurrences(std::string_view part, std::string_view text) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace tutti
