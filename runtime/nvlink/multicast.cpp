#include "runtime/nvlink/multicast.hpp"

#include <algorithm>
#include <future>
#include <set>

#include "algorithms/registry.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"
#include "runtime/nvlink/descriptor_drop.hpp"

namespace tutti {
namespace {

constexpr std::chrono::seconds probe_patience{3};
constexpr std::uint32_t line_bytes = 128;

kernels::MulticastLayout layout_for(std::uint32_t ranks, const LibraryCosts& library) {
  const auto lines = [](Bytes bytes) { return static_cast<std::uint32_t>((bytes + line_bytes - 1) / line_bytes); };
  return {lines(ranks * sizeof(std::uint64_t)) * line_bytes, std::max(ranks, lines(library.switch_slice)) * line_bytes};
}

/// What all ranks can tell without talking.
std::string_view objection_of(const Roster& roster, Transport slowest) {
  std::set<std::array<char, 16>> gpus;
  for (const Member& member : roster.members()) gpus.insert(member.device.uuid);
  if (gpus.size() < 2 || gpus.size() < roster.members().size()) return "it needs several ranks with a GPU each";
  if (slowest != Transport::peer_memory) return "not all ranks have peer memory";
  return roster.is_reproducible() ? "TUTTI_REPRODUCIBLE is set" : "";
}

// Only a block's owner has a wave of one block, and only the owner accesses all copies.
kernels::MulticastProgram program_of(const Unrolled& unrolled) {
  using kernels::Reach;
  if (unrolled.waves.size() > kernels::max_moves) throw std::logic_error("a program is too long for multicast");
  kernels::MulticastProgram program{};
  for (const Wave& wave : unrolled.waves) {
    if (wave.lane_ports() != 2) throw std::logic_error("a multicast program has peers other than the switch");
    const Port from = unrolled.ports[wave.first_port];
    const Port to = unrolled.ports[wave.first_port + 1];
    const Reach shared = wave.lanes == 1 ? Reach::all_copies : Reach::own_copy;
    program.moves[program.count++] = {.from = from.is_local() ? Reach::user_buffer : shared,
                                      .to = to.is_local() ? Reach::user_buffer : shared,
                                      .lag = wave.lag,
                                      .blocks = wave.lanes,
                                      .first_block = (from.is_local() ? to : from).block,
                                      .first_user_block = (from.is_local() ? from : to).block};
  }
  return program;
}

/// Aborts the rank's kernels if it lasts too long, and takes that back at its end.
class Watchdog {
 public:
  explicit Watchdog(kernels::Status& status)
      : status_(status), thread_([this, ended = end_.get_future()] {
          if (ended.wait_for(probe_patience) == std::future_status::timeout) std::atomic_ref(status_.abort).store(1);
        }) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() {
    end_.set_value();
    thread_.join();
    status_.abort = status_.waiting = status_.cut_short = 0;
  }

 private:
  kernels::Status& status_;
  std::promise<void> end_;
  std::thread thread_;
};

}  // namespace

Multicast::Multicast(Bootstrap& bootstrap, Backend& backend, const Roster& roster, Transport slowest,
                     const LibraryCosts& library, const kernels::Site& site, kernels::Status& status)
    : layout_(layout_for(site.ranks, library)),
      probe_offset_(layout_.start_of(library.max_channels)),
      shape_{roster.rank(), roster.ranks(), probe_offset_ + site.ranks * sizeof(kernels::Vector),
             std::ranges::count(roster.members(), roster[0].host, &Member::host) < roster.ranks()} {
  std::string_view objection = objection_of(roster, slowest);
  if (objection.empty()) {
    if (environment_count("NCCL_NVLS_ENABLE", 0, INT32_MAX) != 0) member_ = backend.make_multicast(shape_);
    if (std::ranges::count(bootstrap.all_gather(works() ? 1 : 0), 0) > 0) {
      objection = "a GPU lacks it, or NCCL_NVLS_ENABLE is 0";
    } else if (!share(bootstrap) || !all_manage(bootstrap, [&] { views_ = member_->bind(); }) ||
               !all_manage(bootstrap, [&] { probe(backend, site, status); })) {
      objection = "it does not work";
    }
  }
  if (objection.empty()) {
    log(Subsystem::nvls, "rank {} has NVLS multicast, with {}", shape_.rank, format_size(shape_.bytes));
  } else {
    log(Subsystem::nvls, "rank {} does without NVLS multicast: {}", shape_.rank, objection);
    member_.reset();
  }
}

// No rank starts a step before all have ended the last, so none waits in the driver for one that has given up.
bool Multicast::all_manage(Bootstrap& bootstrap, const std::function<void()>& step) const {
  std::string cause;
  try {
    step();
  } catch (const RuntimeError& error) {
    cause = error.what();
  }
  const std::vector<int> failures = bootstrap.all_gather(cause.empty() ? 0 : 1);
  const auto first = std::ranges::find(failures, 1);
  if (first - failures.begin() == shape_.rank) {
    warn_once(fmt::format("NVLS multicast does not work, so collectives do without it: {}", cause));
  }
  return first == failures.end();
}

bool Multicast::share(Bootstrap& bootstrap) {
  const bool creates = shape_.rank == 0;
  MulticastHandle handle;
  std::optional<DescriptorDrop> drop;
  const auto prepare = [&] {
    if (creates) handle = member_->create();
    if (!creates && !shape_.across_hosts) drop.emplace();
  };
  if (!all_manage(bootstrap, prepare)) return false;

  if (shape_.across_hosts) {
    handle.fabric = bootstrap.all_gather(handle.fabric).front();
  } else {
    const auto addresses = bootstrap.all_gather(drop ? drop->address() : DescriptorDrop::Address{});
    const auto hand_out = [&] {
      for (int rank = 1; creates && rank < shape_.ranks; ++rank) {
        DescriptorDrop::leave(addresses[rank], handle.descriptor);
      }
    };
    if (!all_manage(bootstrap, hand_out)) return false;
  }
  return all_manage(bootstrap, [&] {
    if (drop) handle.descriptor = drop->collect();
    if (!creates) member_->open(handle);
    member_->join();
  });
}

// An all-reduce of one vector for each owner uses every kind of access.
void Multicast::probe(Backend& backend, const kernels::Site& site, kernels::Status& status) {
  const Schedule schedule(first_algorithm_that_needs(Needs::nvswitch), Collective::all_reduce,
                          {.domain_starts = {0, shape_.ranks}});
  constexpr std::uint32_t block_bytes = sizeof(kernels::Vector);
  const Bytes bytes = Bytes{block_bytes} * schedule.blocks();
  const auto multiples_of = [&](int factor) {
    std::vector<float> numbers(bytes / sizeof(float));
    std::ranges::generate(numbers, [&, i = 0]() mutable { return static_cast<float>(++i * factor); });
    return numbers;
  };
  std::vector<float> numbers = multiples_of(shape_.rank + 1);
  kernels::Launch call{};
  call.site = site;
  call.arithmetic.type = DataType::f32;
  call.input = call.output = views_.own + probe_offset_;
  call.slicing = {bytes, block_bytes, block_bytes, 1, 1};
  backend.copy(call.output, numbers.data(), bytes);
  {
    const Watchdog watchdog(status);
    launch(call, schedule, DataType::f32, member_->own_stream());
    backend.drain();
  }
  backend.copy(numbers.data(), call.output, bytes);
  if (numbers != multiples_of(shape_.ranks * (shape_.ranks + 1) / 2)) {
    throw RuntimeError(ncclSystemError, "a probe did not come back right");
  }
}

void Multicast::launch(const kernels::Launch& call, const Schedule& schedule, DataType type, cudaStream_t stream) {
  if (Bytes{call.slicing.slice_bytes} * schedule.blocks() > layout_.area_bytes) {
    throw std::logic_error("slices are too long for the multicast memory");
  }
  auto known = programs_.find(schedule.collective());
  if (known == programs_.end()) {
    known = programs_.emplace(schedule.collective(), program_of(schedule.unroll(shape_.rank, 0))).first;
  }
  member_->launch({call, views_, layout_, known->second}, type, stream);
}

}  // namespace tutti
