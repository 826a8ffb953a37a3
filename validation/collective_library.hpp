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
  /// A send and a receive in one group.
  void exchange(const Call& call, const void* input, int to, void* output, int from, ncclComm_t comm,
                cudaStream_t stream) const;
  void start_group() const;
  void end_group() const;

 private:
  /// Looked up once, since it is called while the clock runs. A library may lack those that a run does not use.
  template <class Function>
  struct Entry {
    const char* name;
    Function* address;
  };

  template <class Function>
  Entry<Function> entry(const char* name) const {
    return {name, reinterpret_cast<Function*>(find(name))};
  }
  template <class Function, class... Arguments>
  void invoke(const Entry<Function>& function, Arguments... arguments) const;
  [[nodiscard]] void* find(const char* name) const;
  [[nodiscard]] void* symbol(const char* name) const;
  [[noreturn]] void lacks(const char* name) const;

  std::string path_;
  void* handle_;
#define TUTTI_ENTRY(member, name) Entry<decltype(name)> member = entry<decltype(name)>(#name)
  TUTTI_ENTRY(all_reduce_, ncclAllReduce);
  TUTTI_ENTRY(all_gather_, ncclAllGather);
  TUTTI_ENTRY(reduce_scatter_, ncclReduceScatter);
  TUTTI_ENTRY(all_to_all_, ncclAlltoAll);
  TUTTI_ENTRY(broadcast_, ncclBroadcast);
  TUTTI_ENTRY(reduce_, ncclReduce);
  TUTTI_ENTRY(gather_, ncclGather);
  TUTTI_ENTRY(scatter_, ncclScatter);
  TUTTI_ENTRY(send_, ncclSend);
  TUTTI_ENTRY(receive_, ncclRecv);
  TUTTI_ENTRY(group_start_, ncclGroupStart);
  TUTTI_ENTRY(group_end_, ncclGroupEnd);
  TUTTI_ENTRY(send_recv_, tuttiSendRecv);
#undef TUTTI_ENTRY
};

#define TUTTI_FUNCTION(library, name) (library).function<decltype(name)>(#name)

}  // namespace tutti
