#include "validation/suites/matrix_product.hpp"

#include <dlfcn.h>

#include "models/error.hpp"

namespace tutti {
namespace {

constexpr Bytes matrix_bytes = Bytes{2} * MatrixProduct::order * MatrixProduct::order;

// From cuBLAS's ABI, so that the build needs none of its files.
constexpr int cublas_as_is = 0;
constexpr int cublas_transposed = 1;
constexpr int cublas_bf16 = 14;
constexpr int cublas_compute_in_float = 68;
constexpr int cublas_default_algorithm = -1;

void* load_cublas() {
  for (const char* name : {"libcublas.so.13", "libcublas.so.12"}) {
    if (void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL)) return library;
  }
  throw InputError("no libcublas.so.13 or libcublas.so.12 is on the library path");
}

/// Returns the function's status, or -1 if there is no such function.
template <class... Arguments>
int try_cublas(void* library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function == nullptr ? -1 : function(arguments...);
}

template <class... Arguments>
void call_cublas(void* library, const char* name, Arguments... arguments) {
  if (const int status = try_cublas(library, name, arguments...)) throw InputError("{} failed with {}", name, status);
}

}  // namespace

MatrixProduct::MatrixProduct() : library_(load_cublas()), device_(make_cuda_device(0)) {
  if (!device_) throw InputError("the matrix product needs a GPU backend");
  device_->activate();
  matrices_ = device_->allocate(3 * matrix_bytes);
  device_->fill(matrices_, std::byte{0x3c}, 3 * matrix_bytes);  // About 0.01.
  void* handle = nullptr;
  call_cublas(library_, "cublasCreate_v2", &handle);
  handle_.reset(handle, [library = library_](void* ended) { try_cublas(library, "cublasDestroy_v2", ended); });
  call_cublas(library_, "cublasSetStream_v2", handle, device_->stream());
  run(1);  // Loading the kernel may wait for the whole device.
}

void MatrixProduct::run(int count) const {
  const float one = 1;
  const float zero = 0;
  for (int i = 0; i < count; ++i) {
    call_cublas(library_, "cublasGemmEx", handle_.get(), cublas_transposed, cublas_as_is, order, order, order, &one,
                matrices_, cublas_bf16, order, matrices_ + matrix_bytes, cublas_bf16, order, &zero,
                matrices_ + 2 * matrix_bytes, cublas_bf16, order, cublas_compute_in_float, cublas_default_algorithm);
  }
  device_->synchronize();
}

}  // namespace tutti
