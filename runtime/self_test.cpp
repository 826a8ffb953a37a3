#include "runtime/self_test.hpp"

#include <future>
#include <thread>

#include "models/error.hpp"
#include "models/hash.hpp"
#include "models/names.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

using TestWords = std::vector<std::uint32_t>;
constexpr std::array<std::size_t, 2> tested_counts = {250, 300'001};  // With flags in the data, and in several slots.

/// The first step that failed on a rank.
struct Mishap {
  static constexpr int none = INT32_MAX;

  int step = none;
  int sender = health::nobody;
  Protocol protocol = Protocol::simple;
  bool timed_out = false;
};

TestWords words_of(int rank, int step, std::size_t count) {
  TestWords words(count);
  const auto first = static_cast<std::uint32_t>(hash_of(rank, step));
  for (std::uint32_t at = 0; at < count; ++at) words[at] = first + at * (2 * rank + 1);
  return words;
}

class SelfTest {
 public:
  SelfTest(Communicator& communicator, Backend& backend)
      : communicator_(communicator),
        backend_(backend),
        input_(backend.allocate(tested_counts.back() * sizeof(std::uint32_t))),
        output_(backend.allocate(tested_counts.back() * sizeof(std::uint32_t))) {}

  Mishap run(const AllowedChoices& allowed) {
    for (int distance = 1; distance < communicator_.ranks(); ++distance) {
      for (const std::size_t count : tested_counts) shift(distance, count);
    }
    for (const Protocol protocol : every<Protocol>()) {
      if (!allowed.allows(Collective::all_reduce, protocol)) continue;
      for (const std::size_t count : tested_counts) add_up(protocol, count);
    }
    communicator_.force({});
    return mishap_;
  }

 private:
  void shift(int distance, std::size_t count) {
    const int ranks = communicator_.ranks();
    const int sender = (communicator_.rank() + ranks - distance) % ranks;
    const Bytes bytes = count * sizeof(std::uint32_t);
    const std::array<Transfer, 2> transfers = {
        {{true, (communicator_.rank() + distance) % ranks, input_->address(), bytes, stream_},
         {false, sender, output_->address(), bytes, stream_}}};
    take_step({.sender = sender}, words_of(sender, step_, count), [&] { communicator_.exchange(transfers); });
  }

  void add_up(Protocol protocol, std::size_t count) {
    const Request request{{Collective::all_reduce, DataType::u32, ReduceOp::sum, 0, count},
                          input_->address(),
                          output_->address(),
                          stream_};
    try {
      communicator_.force({.protocol = protocol});
      static_cast<void>(communicator_.estimate(request));
    } catch (const InputError&) {  // The job cannot use that protocol, on any rank.
      return;
    }
    TestWords sums(count);
    for (int rank = 0; rank < communicator_.ranks(); ++rank)
      std::ranges::transform(sums, words_of(rank, step_, count), sums.begin(), std::plus());
    take_step({.protocol = protocol}, sums, [&] { communicator_.run(request); });
  }

  /// After wrong data it goes on, since its peers do.
  void take_step(Mishap mishap, const TestWords& expected, const std::function<void()>& call) {
    mishap.step = step_++;
    if (has_stopped_) return;
    TestWords words = words_of(communicator_.rank(), mishap.step, expected.size());
    backend_.copy(input_->address(), words.data(), std::span(words).size_bytes());
    std::promise<void> done;
    std::jthread deadline([this, end = done.get_future(), patience = Health::peer_timeout()] {
      if (end.wait_for(patience) == std::future_status::timeout) communicator_.abort();
    });
    try {
      call();
      communicator_.drain();
      communicator_.check_health();
    } catch (const RuntimeError&) {
      has_stopped_ = mishap.timed_out = true;
    }
    done.set_value();
    communicator_.drain();
    backend_.copy(words.data(), output_->address(), std::span(words).size_bytes());
    if (words != expected && mishap_.step == Mishap::none) mishap_ = mishap;
  }

  Communicator& communicator_;
  Backend& backend_;
  std::unique_ptr<Memory> input_;
  std::unique_ptr<Memory> output_;
  cudaStream_t stream_ = backend_.own_stream();
  int step_ = 0;
  bool has_stopped_ = false;
  Mishap mishap_;
};

}  // namespace

void run_self_test(Communicator& communicator, Backend& backend, const AllowedChoices& allowed,
                   const std::function<std::string(int)>& name_of_rank) {
  Bootstrap& bootstrap = communicator.bootstrap();
  SelfTest test(communicator, backend);
  bootstrap.barrier();  // Allocating may wait for the whole GPU.
  const std::vector<Mishap> mishaps = bootstrap.all_gather(test.run(allowed));
  const auto first = std::ranges::min_element(mishaps, {}, &Mishap::step);
  if (first->step == Mishap::none) {
    communicator.check_health();
    return log(Subsystem::init, "NCCL_RUN_DIAGNOSTICS: all paths of rank {} work", communicator.rank());
  }
  throw RuntimeError(ncclSystemError, "NCCL_RUN_DIAGNOSTICS: {} got {} {}",
                     name_of_rank(static_cast<int>(first - mishaps.begin())),
                     first->timed_out ? "no data" : "wrong data",
                     first->sender == health::nobody ? fmt::format("in an all_reduce with {}", name_of(first->protocol))
                                                     : "from " + name_of_rank(first->sender));
}

}  // namespace tutti
