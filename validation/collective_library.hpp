#pragma once

#include <string>

#include "models/workload.hpp"
#include "runtime/include/tutti.h"

namespace tutti {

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

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  std::string path_;
  void* handle_;
  decltype(&ncclAllReduce) all_reduce_;
  decltype(&ncclAllGather) all_gather_;
  decltype(&ncclReduceScatter) reduce_scatter_;
  decltype(&ncclAlltoAll) all_to_all_;
  decltype(&ncclBroadcast) broadcast_;
  decltype(&ncclReduce) reduce_;
  decltype(&ncclGather) gather_;
  decltype(&ncclScatter) scatter_;
  decltype(&tuttiSendRecv) send_recv_;  // Null in other libraries.
};

#define TUTTI_FUNCTION(library, name) (library).function<decltype(name)>(#name)

}  // namespace tutti
