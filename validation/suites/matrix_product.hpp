#pragma once

#include <memory>

#include "validation/bench_device.hpp"

namespace tutti {

/// cuBLAS's product of two square bf16 matrices, on a stream of its own on the first GPU.
class MatrixProduct {
 public:
  static constexpr int order = 8192;

  /// Throws InputError where cuBLAS cannot be loaded.
  MatrixProduct();

  /// Returns once `count` products are done.
  void run(int count) const;

 private:
  void* library_;
  std::unique_ptr<BenchDevice> device_;
  std::byte* matrices_;
  std::shared_ptr<void> handle_;
};

}  // namespace tutti
