#include "runtime/backend.hpp"
#include "runtime/error.hpp"

namespace tutti {

std::unique_ptr<Backend> make_cuda_backend(int /*device*/) {
  throw RuntimeError(ncclInvalidUsage, "this build has no CUDA backend; install the CUDA toolkit and build again");
}

int current_cuda_device() {
  return -1;
}

}  // namespace tutti
