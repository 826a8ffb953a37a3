#include "models/llm/gpu.hpp"

#include <gtest/gtest.h>

#include "models/error.hpp"
#include "models/evidence.hpp"
#include "models/topology_file.hpp"

namespace tutti::llm {
namespace {

Topology h100_with(const std::vector<std::string>& overrides) {
  return load_topology("hgx-h100", overrides);
}

TEST(Gpu, EveryPresetHasADatasheet) {
  for (const std::string_view name : preset_names()) {
    const Gpu gpu = gpu_of(load_topology(std::string(name)));
    EXPECT_GE(gpu.memory, Bytes{48} << 30) << name;
    EXPECT_GE(gpu.flops_for(Precision::fp8), gpu.flops_for(Precision::bf16)) << name;
  }
}

TEST(Gpu, WeightsWithoutArithmeticOfTheirOwnAreWidened) {
  const Gpu gpu = gpu_of(h100_with({}));
  EXPECT_EQ(gpu.arithmetic_for(Precision::fp8), Precision::fp8);
  EXPECT_EQ(gpu.arithmetic_for(Precision::fp4), Precision::bf16);
  EXPECT_DOUBLE_EQ(gpu.flops_for(Precision::int4), 989e12);
}

TEST(Gpu, ValuesCanBeSetAndNeedUnits) {
  const Gpu gpu = gpu_of(h100_with({"gpu.flops.fp4=4PFLOP/s", "gpu.power=900 W", "gpu.price=1.5"}));
  EXPECT_DOUBLE_EQ(gpu.flops_for(Precision::fp4), 4e15);
  EXPECT_DOUBLE_EQ(gpu.watts, 900);
  EXPECT_DOUBLE_EQ(gpu.dollars_per_hour, 1.5);
  for (const char* wrong : {"gpu.flops.bf16=989", "gpu.power=1.4", "gpu.price=0", "node_types=1 x hgx-b200"}) {
    EXPECT_THROW(gpu_of(h100_with({wrong})), InputError) << wrong;
  }
}

TEST(Gpu, APriceLeavesTheValidatedErrorsOfCollectivesInForce) {
  EXPECT_EQ(digest_of(h100_with({"gpu.price=9"}), Library::nccl), digest_of(h100_with({}), Library::nccl));
}

}  // namespace
}  // namespace tutti::llm
