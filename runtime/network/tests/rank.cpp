// One rank of across_hosts.sh. It runs every collective and send/receive through the C API, and checks the results.
#ifdef TUTTI_HAS_CUDA
#include <cuda_runtime_api.h>
#endif
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "runtime/include/nccl.h"

namespace {

using Value = std::uint32_t;
using Formula = std::function<Value(std::size_t)>;
constexpr ncclDataType_t type = ncclUint32;

void check(ncclResult_t result) {
  if (result != ncclSuccess) throw std::runtime_error(ncclGetLastError(nullptr));
}

/// Waits for the default stream first.
void copy(Value* to, const Value* from, std::size_t count) {
#ifdef TUTTI_HAS_CUDA
  const char* backend = std::getenv("TUTTI_BACKEND");
  if (backend != nullptr && backend == std::string_view("cuda")) {
    const cudaError_t error = cudaMemcpy(to, from, count * sizeof(Value), cudaMemcpyDefault);
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
    return;
  }
#endif
  std::copy_n(from, count, to);
}

/// In the memory of the backend.
class Buffer {
 public:
  Buffer(std::size_t count, const Formula& formula) {
    void* memory = nullptr;
    check(ncclMemAlloc(&memory, count * sizeof(Value)));
    memory_.reset(memory);
    std::vector<Value> values(count);
    for (std::size_t at = 0; at < count; ++at) values[at] = formula(at);
    copy(data(), values.data(), count);
  }

  [[nodiscard]] Value* data() const { return static_cast<Value*>(memory_.get()); }

  void expect(std::string_view call, std::size_t count, const Formula& formula) const {
    std::vector<Value> values(std::max<std::size_t>(count, 1));
    copy(values.data(), data(), values.size());
    for (std::size_t at = 0; at < count; ++at) {
      if (values[at] == formula(at)) continue;
      throw std::runtime_error(
          fmt::format("{}: element {} of {} is {}, not {}", call, at, count, values[at], formula(at)));
    }
  }

 private:
  std::unique_ptr<void, ncclResult_t (*)(void*)> memory_{nullptr, ncclMemFree};
};

Value input_of(std::size_t rank, std::size_t at) {
  return static_cast<Value>((rank + 1) * 2'654'435'761 + at * (2 * rank + 1));
}

/// `block` is the count of one rank's share.
void run_everything(ncclComm_t comm, int rank, int ranks, std::size_t block) {
  const std::size_t all = block * ranks;
  const std::size_t own = block * rank;
  const int root = ranks - 1;
  const Buffer input(all, [&](std::size_t at) { return input_of(rank, at); });
  const Buffer output(all, [](std::size_t) { return 0; });
  const Value* in = input.data();
  Value* out = output.data();
  const auto sum = [&](std::size_t at) {
    Value total = 0;
    for (int other = 0; other < ranks; ++other) total += input_of(other, at);
    return total;
  };
  const auto gathered = [&](std::size_t at) { return input_of(at / block, at % block); };
  const auto exchanged = [&](std::size_t at) { return input_of(at / block, own + at % block); };

  // In this order no call can pass on what the one before it left.
  check(ncclAllReduce(in, out, all, type, ncclSum, comm, nullptr));
  output.expect("AllReduce", all, sum);
  check(ncclAllGather(in, out, block, type, comm, nullptr));
  output.expect("AllGather", all, gathered);
  check(ncclReduceScatter(in, out, block, type, ncclSum, comm, nullptr));
  output.expect("ReduceScatter", block, [&](std::size_t at) { return sum(own + at); });
  check(ncclAlltoAll(in, out, block, type, comm, nullptr));
  output.expect("AlltoAll", all, exchanged);
  check(ncclBroadcast(in, out, all, type, root, comm, nullptr));
  output.expect("Broadcast", all, [&](std::size_t at) { return input_of(root, at); });
  check(ncclReduce(in, out, all, type, ncclSum, root, comm, nullptr));
  output.expect("Reduce", rank == root ? all : 0, sum);
  check(ncclGather(in, out, block, type, root, comm, nullptr));
  output.expect("Gather", rank == root ? all : 0, gathered);
  check(ncclScatter(in, out, block, type, 1, comm, nullptr));
  output.expect("Scatter", block, [&](std::size_t at) { return input_of(1, own + at); });

  check(ncclGroupStart());
  for (int peer = 0; peer < ranks; ++peer) {
    check(ncclSend(in + peer * block, block, type, peer, comm, nullptr));
    check(ncclRecv(out + peer * block, block, type, peer, comm, nullptr));
  }
  check(ncclGroupEnd());
  output.expect("Send and Recv", all, exchanged);

  // The root only sends here, so it is likely to end while its last messages are under way.
  check(ncclBroadcast(in, out, block, type, root, comm, nullptr));
  output.expect("The last Broadcast", block, [&](std::size_t at) { return input_of(root, at); });
}

ncclUniqueId shared_id(int rank, const std::string& file) {
  ncclUniqueId id{};
  if (rank == 0) {
    check(ncclGetUniqueId(&id));
    std::ofstream(file + ".draft", std::ios::binary).write(id.internal, sizeof(id.internal));
    std::filesystem::rename(file + ".draft", file);
  }
  while (!std::filesystem::exists(file)) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  std::ifstream(file, std::ios::binary).read(id.internal, sizeof(id.internal));
  return id;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 5) {
    fmt::print(stderr, "usage: {} RANK RANKS ID_FILE ELEMENTS...\n", arguments[0]);
    return 2;
  }
  try {
    const int rank = std::stoi(arguments[1]);
    const int ranks = std::stoi(arguments[2]);
    ncclComm_t comm = nullptr;
    check(ncclCommInitRank(&comm, ranks, shared_id(rank, arguments[3]), rank));
    for (int size = 4; size < count; ++size) run_everything(comm, rank, ranks, std::stoull(arguments[size]));
    ncclResult_t health = ncclSuccess;
    check(ncclCommGetAsyncError(comm, &health));
    check(health);
    check(ncclCommDestroy(comm));
  } catch (const std::exception& error) {
    fmt::print(stderr, "rank {}: {}\n", arguments[1], error.what());
    return 1;
  }
}
