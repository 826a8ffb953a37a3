#include "models/units.hpp"

#include <gtest/gtest.h>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/workload.hpp"

namespace tutti {
namespace {

TEST(Units, SpellingsOfOneBandwidthAgree) {
  for (const char* text :
       {"400 Gb/s", "400Gbps", " 400 Gbit/s ", "50 GB/s", "50GBps", "0.4 Tb/s", "5e4 MB/s", "400\u00a0Gb/s"}) {
    EXPECT_DOUBLE_EQ(parse_bandwidth(text).bytes_per_second, 50e9) << text;
  }
  EXPECT_DOUBLE_EQ(parse_bandwidth("1 GiB/s").bytes_per_second, 1 << 30);
}

TEST(Units, NoBandwidthIsGuessed) {
  for (const char* text : {"400", "400 G", "400 gbps", "400 GBPS", "50 GB", "1,5 GB/s", "0 GB/s", "-1 GB/s", "inf GB/s",
                           "nan GB/s", "", "fast"}) {
    EXPECT_THROW(parse_bandwidth(text), InputError) << text;
  }
}

TEST(Units, Durations) {
  for (const char* text : {"1.5 us", "1500ns", "1.5 \u00b5s", "0.0015 ms"}) {
    EXPECT_DOUBLE_EQ(parse_duration(text).count(), 1.5e-6) << text;
  }
  EXPECT_THROW(parse_duration("1.5"), InputError);
}

TEST(Units, SizesArePowersOf1024) {
  for (const char* text : {"1536K", "1.5M", "1536 KiB", "1536kb", "1572864"}) EXPECT_EQ(parse_size(text), 1572864U);
  EXPECT_EQ(parse_size("8G"), Bytes{8} << 30);
  for (const char* text : {"1.5", "-1", "2T", "1X", "", "640 Gb", "8Kb", "1 Gib"})
    EXPECT_THROW(parse_size(text), InputError) << text;
  EXPECT_EQ(format_size(1572864), "1536 KiB");
}

TEST(Workload, SweepsEndEvenFromZero) {
  EXPECT_EQ(size_sweep(8, Bytes{8} << 30, 2).size(), 31U);
  EXPECT_EQ(size_sweep(0, 16, 4), (std::vector<Bytes>{0, 1, 4, 16}));
  EXPECT_THROW(size_sweep(16, 8, 2), InputError);
}

TEST(Workload, SizesAndBandwidthsMeanWhatTheyDoInNcclTests) {
  EXPECT_EQ(Call{Collective::all_reduce}.at_size(1024, 8).count, 256U);
  EXPECT_EQ(Call{Collective::all_gather}.at_size(1024, 8).count, 32U);
  EXPECT_EQ(Call{Collective::all_to_all}.at_size(8, 64).count, 1U);
  EXPECT_EQ(Call{Collective::all_to_all}.at_size(0, 64).count, 0U);

  const auto bus = [](Collective collective) {
    return throughput(Call{collective}.at_size(8'000'000'003, 8), 8, Seconds(1)).bus.gigabytes_per_second();
  };
  EXPECT_DOUBLE_EQ(bus(Collective::all_reduce), 14);
  EXPECT_DOUBLE_EQ(bus(Collective::reduce_scatter), 7);
  EXPECT_DOUBLE_EQ(bus(Collective::broadcast), 8);
}

TEST(Names, TakeTheUsualSpellings) {
  EXPECT_EQ(parse_name<Collective>("AllReduce"), Collective::all_reduce);
  EXPECT_EQ(parse_name<Collective>("alltoall"), Collective::all_to_all);
  EXPECT_EQ(parse_name<DataType>("BF16"), DataType::bf16);
  for (const DataType type : every<DataType>()) EXPECT_EQ(parse_name<DataType>(name_of(type)), type);
  EXPECT_THROW(parse_name<ReduceOp>("xor"), InputError);
}

}  // namespace
}  // namespace tutti
