#include <gmock/gmock.h>

#include "models/tests/scratch_folder.hpp"
#include "runtime/tests/scoped_variable.hpp"
#include "validation/checkup/host_differences.hpp"
#include "validation/checkup/machine_checks.hpp"

namespace tutti::checkup {
namespace {

using testing::HasSubstr;

Machine healthy_machine() {
  const GpuInventory::Device gpu{"H100", "0000:19:00.0", Bytes{80} << 30};
  return {.gpus = {.versions = "driver for CUDA 13.0, runtime of CUDA 12.8", .devices = {gpu, gpu, gpu}},
          .free_in_dev_shm = Bytes{64} << 30,
          .interfaces = {.running = {"lo", "eth0"}, .admitted = {"eth0"}, .address = "192.0.2.1"},
          .rdma = {.usable = {{"mlx5_0", 1, "", 400}, {"mlx5_1", 1, "", 400}}, .has_device_files = true},
          .ucx = {.version = "1.16.0", .transports = {"rc_mlx5", "tcp"}}};
}

/// The lines that are not ok.
std::string remarks_in(const std::vector<Check>& checks) {
  std::string remarks;
  for (const Check& check : checks) {
    if (check.status == Status::ok) continue;
    EXPECT_TRUE(check.status == Status::note || !check.advice.empty()) << check.text;
    remarks += (check.status == Status::note ? "note " : "problem ") + check.topic + ": " + check.text + "\n";
  }
  return remarks;
}

std::string remarks_after(void (*change)(Machine&), std::optional<bool> needs_gpu = {}) {
  Machine machine = healthy_machine();
  change(machine);
  return remarks_in(checks_of(machine, needs_gpu));
}

TEST(MachineChecks, AHealthyMachineDrawsNoRemark) {
  EXPECT_EQ(remarks_in(checks_of(healthy_machine())), "");
}

TEST(MachineChecks, NoGpuIsAProblemOnlyIfOneIsWantedOrItsDriverIsBroken) {
  const auto missing = [](Machine& machine) { machine.gpus = {.failure = "no driver"}; };
  const auto broken = [](Machine& machine) { machine.gpus = {.failure = "too old", .is_broken = true}; };
  EXPECT_EQ(remarks_after(missing), "note driver: no driver; the host backend needs no GPU\n");
  EXPECT_EQ(remarks_after(missing, true), "problem driver: no driver\n");
  EXPECT_EQ(remarks_after(broken), "problem driver: too old\n");
  EXPECT_THAT(remarks_after(broken, false), testing::StartsWith("note driver"));
}

TEST(MachineChecks, ALowLockLimitMattersOnlyWithRdma) {
  EXPECT_THAT(remarks_after([](Machine& machine) { machine.lock_limit = 64 << 10; }),
              HasSubstr("problem memory lock: 64 KiB"));
  EXPECT_EQ(remarks_after([](Machine& machine) { machine.lock_limit = 64 << 10, machine.rdma = {}; }), "");
}

TEST(MachineChecks, EachFaultHasItsLine) {
  EXPECT_EQ(remarks_after([](Machine& machine) { machine.gpus.without_peer_access.emplace_back(0, 2); }),
            "note peer access: for 2 of 3 pairs; GPUs 0-2 go through host memory\n");
  EXPECT_EQ(remarks_after([](Machine& machine) { machine.free_in_dev_shm = 64 << 20; }),
            "note /dev/shm: 64 MiB free; only NCCL and RCCL need it\n");
  EXPECT_EQ(remarks_after([](Machine& machine) { machine.shared_memory_failure = "no memfd"; }),
            "problem shared memory: no memfd\n");
  EXPECT_THAT(remarks_after([](Machine& machine) {
                machine.interfaces.admitted.assign({"veth1", "eth0"});
              }),
              HasSubstr("note interfaces: the default selects veth1"));
  EXPECT_EQ(remarks_after([](Machine& machine) { machine.ucx.transports = {"tcp"}; }),
            "problem UCX: 1.16.0 with tcp\n");
  EXPECT_EQ(remarks_after([](Machine& machine) { machine.ucx = {.failure = "missing"}; }), "note UCX: missing\n");
}

TEST(MachineChecks, ReadsSysfsAndNcclsVariables) {
  const ScratchFolder root;
  for (const std::string device : {"mlx5_0", "mlx5_1", "mlx5_2"}) {
    const std::string port = "sys/class/infiniband/" + device + "/ports/1/";
    root.write(port + "state", device == "mlx5_1" ? "1: DOWN\n" : "4: ACTIVE\n");
    root.write(port + "rate", "200 Gb/sec (4X HDR)\n");
  }
  const ScopedVariable nics("NCCL_IB_HCA", "^mlx5_2");
  const ScopedVariable interface("NCCL_SOCKET_IFNAME", "=absent0");
  EXPECT_THAT(remarks_in(checks_of(examine_machine(root.path("")))),
              testing::AllOf(HasSubstr("problem RDMA: 1 x 200 Gb/s on mlx5_0:1; down or not in NCCL_IB_HCA=^mlx5_2: "
                                       "mlx5_1:1, mlx5_2:1; /dev/infiniband is missing"),
                             HasSubstr("problem interfaces: NCCL_SOCKET_IFNAME==absent0 admits none"),
                             HasSubstr("note /dev/shm: missing"), testing::Not(HasSubstr("shared memory"))));
}

TEST(HostDifferences, TheOddHostComesFirst) {
  Machine odd = healthy_machine();
  odd.interfaces.address = "192.0.2.2";
  std::vector<HostChecks> hosts = {
      {"a", checks_of(healthy_machine())}, {"b", checks_of(odd)}, {"c", checks_of(healthy_machine())}};
  EXPECT_EQ(remarks_in(differences_between(hosts)), "");
  odd.rdma.usable[1].gigabits = 100;
  odd.ucx.version = "1.13.1";
  hosts[1].checks = checks_of(odd);
  EXPECT_EQ(remarks_in(differences_between(hosts)),
            "problem hosts: differ in RDMA: 1 x 100 Gb/s, 1 x 400 Gb/s on b; 2 x 400 Gb/s on a, c\n"
            "note hosts: differ in UCX: 1.13.1 with rc_mlx5, tcp on b; 1.16.0 with rc_mlx5, tcp on a, c\n");
}

}  // namespace
}  // namespace tutti::checkup
