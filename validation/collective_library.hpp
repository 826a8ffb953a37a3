#pragma once

#include <span>
#include <stdexcept>
#include <string>

#include "models/workload.hpp"
#include "runtime/include/tutti.h"

namespace tutti {

/// A library's call did not succeed.
class LibraryError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A library's ncclInvalidUsage or ncclInvalidArgument.
class Refusal : public LibraryError {
 public:
  using LibraryError::LibraryError;
};

/// A shared library with NCCL's C API. Tutti and its peers are all called through this, so they are timed alike.
class CollectiveLibrary {
 public:
  /// The library stays loaded, and its symbols stay out of the global scope.
  explicit CollectiveLibrary(const std::string& path);
  /// The libtutti.so that belongs to this program.
  static CollectiveLibrary own();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string version() const;

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }
  /// Throws with the library's own explanation.
  void check(ncclResult_t result) const;
  void call(const Call& call, const void* input, void* output, ncclComm_t comm, cudaStream_t stream) const;
  /// A send and a receive in one group.
  void exchange(const Call& call, const void* input, int to, void* output, int from, ncclComm_t comm,
                cudaStream_t stream) const;
  /// An empty message is left out.
  void send(std::span<const std::byte> message, int to, ncclComm_t comm, cudaStream_t stream) const;
  void receive(std::span<std::byte> message, int from, ncclComm_t comm, cudaStream_t stream) const;
  void start_group() const;
  void end_group() const;

 private:
  /// Looked up once, since it is called while the clock runs. A library may lack those that a run does not use.
  template <class Function>
  struct Entry {
    Entry(const CollectiveLibrary& library, const char* symbol)
        : name(symbol), address(reinterpret_cast<Function*>(library.find(symbol))) {}

    const char* name;
    Function* address;
  };

  template <class Function, class... Arguments>
  void invoke(const Entry<Function>& function, Arguments... arguments) const;
  [[nodiscard]] void* find(const char* name) const;
  [[nodiscard]] void* symbol(const char* name) const;
  [[noreturn]] void lacks(const char* name) const;

  std::string path_;
  void* handle_;
  Entry<decltype(ncclAllReduce)> all_reduce_{*this, "ncclAllReduce"};
  Entry<decltype(ncclAllGather)> all_gather_{*this, "ncclAllGather"};
  Entry<decltype(ncclReduceScatter)> reduce_scatter_{*this, "ncclReduceScatter"};
  Entry<decltype(ncclAlltoAll)> all_to_all_{*this, "ncclAlltoAll"};
  Entry<decltype(ncclBroadcast)> broadcast_{*this, "ncclBroadcast"};
  Entry<decltype(ncclReduce)> reduce_{*this, "ncclReduce"};
  Entry<decltype(ncclGather)> gather_{*this, "ncclGather"};
  Entry<decltype(ncclScatter)> scatter_{*this, "ncclScatter"};
  Entry<decltype(ncclSend)> send_{*this, "ncclSend"};
  Entry<decltype(ncclRecv)> receive_{*this, "ncclRecv"};
  Entry<decltype(ncclGroupStart)> group_start_{*this, "ncclGroupStart"};
  Entry<decltype(ncclGroupEnd)> group_end_{*this, "ncclGroupEnd"};
  Entry<decltype(tuttiSendRecv)> send_recv_{*this, "tuttiSendRecv"};
};

#define TUTTI_FUNCTION(library, name) (library).function<decltype(name)>(#name)

}  // namespace tutti
