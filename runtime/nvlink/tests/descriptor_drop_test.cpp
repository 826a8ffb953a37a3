#include "runtime/nvlink/descriptor_drop.hpp"

#include <gtest/gtest.h>
#include <sys/eventfd.h>

#include "runtime/error.hpp"

namespace tutti {
namespace {

TEST(DescriptorDrop, GivesOnlyWhatCameWithItsSecret) {
  DescriptorDrop drop;
  DescriptorDrop::leave({drop.address().name, drop.address().secret + 1}, Descriptor(eventfd(1, 0)));
  DescriptorDrop::leave(drop.address(), Descriptor(eventfd(2, 0)));
  eventfd_t value = 0;
  ASSERT_EQ(eventfd_read(drop.collect().get(), &value), 0);
  EXPECT_EQ(value, 2);
}

TEST(DescriptorDrop, NeverWaits) {
  EXPECT_THROW(DescriptorDrop().collect(), RuntimeError);
  const DescriptorDrop::Address gone = DescriptorDrop().address();
  EXPECT_THROW(DescriptorDrop::leave(gone, Descriptor(eventfd(1, 0))), RuntimeError);
}

}  // namespace
}  // namespace tutti
