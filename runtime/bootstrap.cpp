#include "runtime/bootstrap.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "models/hash.hpp"
#include "runtime/bootstrap/member.hpp"
#include "runtime/bootstrap/rendezvous.hpp"
#include "runtime/environment.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

using namespace meeting;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int default_timeout_seconds = 600;
constexpr std::chrono::milliseconds cancel_interval(10);

std::chrono::seconds init_timeout() {
  return std::chrono::seconds(environment_count("TUTTI_INIT_TIMEOUT", 1, 1'000'000).value_or(default_timeout_seconds));
}

std::vector<Invitation> invitations_in(std::span<const ncclUniqueId> ids) {
  if (ids.empty()) throw RuntimeError(ncclInvalidArgument, "there must be at least one unique id");
  std::vector<Invitation> invitations;
  for (const ncclUniqueId& id : ids) {
    if (invitations.emplace_back(std::bit_cast<Invitation>(id)).version != Invitation::this_version) {
      throw RuntimeError(ncclInvalidArgument,
                         "the unique id did not come from ncclGetUniqueId of this version of Tutti");
    }
  }
  return invitations;
}

}  // namespace

ncclUniqueId make_unique_id() {
  return std::bit_cast<ncclUniqueId>(open_rendezvous(init_timeout()));
}

/// The calling thread's side of a Member.
struct Bootstrap::State {
  State(std::shared_ptr<Switchboard> switchboard, const meeting::Member::Identity& identity, Cancel cancel_flag)
      : board(std::move(switchboard)),
        own(identity),
        member(std::make_shared<meeting::Member>(*board, own)),
        flag(std::move(cancel_flag)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    board->post([leaving = std::move(member)] { leaving->leave(); });
  }

  [[nodiscard]] bool is_cancelled() const { return cancelled || (flag && *flag); }

  void cancel() {
    cancelled = true;
    const SharedMessage news = reply_of(RuntimeError(ncclRemoteError, "rank {} aborted", own.rank));
    board->post([failing = member, news] { failing->fail(news); });
  }

  /// Starts `operation` on the switchboard's thread and waits for its reply, which is no error.
  SharedMessage await(const std::function<void(meeting::Member&, meeting::Member::Outcome)>& operation,
                      const State* parent = nullptr) {
    const auto outcome = std::make_shared<std::promise<SharedMessage>>();
    auto future = outcome->get_future();
    board->post([running = member, operation, outcome] {
      try {
        operation(*running, outcome);
      } catch (const std::exception& error) {
        running->fail(reply_of(RuntimeError(ncclSystemError, "{}", error.what())));
      }
    });
    for (bool ready = false;; ready = future.wait_for(cancel_interval) == std::future_status::ready) {
      if (is_cancelled() || (parent != nullptr && parent->is_cancelled())) {
        cancel();
        throw RuntimeError(ncclInvalidUsage, "the communicator was aborted");
      }
      if (ready) break;
      if (!board->is_running())
        throw RuntimeError(ncclInvalidUsage, "a communicator cannot be used after fork or exit");
    }
    SharedMessage reply = future.get();
    body_of(*reply);
    return reply;
  }

  SharedMessage gather(Message record) {
    return await([record = std::move(record)](meeting::Member& self, meeting::Member::Outcome outcome) {
      self.gather(record, std::move(outcome));
    });
  }

  std::shared_ptr<Switchboard> board;
  meeting::Member::Identity own;
  std::shared_ptr<meeting::Member> member;
  Cancel flag;
  std::atomic<bool> cancelled = false;
  std::vector<Contact> contacts;
  std::unordered_map<std::uint64_t, std::uint64_t> subgroups_made;  // For each list of members, by its hash.
};

Bootstrap::Bootstrap(const ncclUniqueId& id, int ranks, int rank, Cancel cancel)
    : Bootstrap(std::span(&id, 1), ranks, rank, std::move(cancel)) {}

Bootstrap::Bootstrap(std::span<const ncclUniqueId> ids, int ranks, int rank, Cancel cancel) {
  if (rank < 0 || rank >= ranks) throw RuntimeError(ncclInvalidArgument, "there is no rank {} among {}", rank, ranks);
  const std::vector<Invitation> invitations = invitations_in(ids.first(std::min<std::size_t>(ids.size(), ranks)));
  const Key key{invitations[0].key.secret, invitations[0].key.job, random_word()};
  const Tree tree(ranks, static_cast<int>(invitations.size()));

  const auto start = Clock::now();
  state_ = std::make_unique<State>(
      shared_switchboard(), meeting::Member::Identity{key, key.job, tree, rank, init_timeout()}, std::move(cancel));
  const auto listening = Clock::now();
  state_->await([invitations](meeting::Member& self, meeting::Member::Outcome outcome) {
    self.check_in(invitations, std::move(outcome));
  });
  const auto introduced = Clock::now();
  state_->contacts = all_gather(Contact{state_->board->address(), key.extension});
  log(Subsystem::bootstrap,
      "Bootstrap timings: job {:016x} rank {} of {}: listen {:.2f} ms, rendezvous {:.2f} ms, addresses {:.2f} ms in {} "
      "rounds",
      job_id(), rank, ranks, Milliseconds(listening - start).count(), Milliseconds(introduced - listening).count(),
      Milliseconds(Clock::now() - introduced).count(), 2 * tree.depth_limit());
}

Bootstrap::Bootstrap(std::unique_ptr<State> state) : state_(std::move(state)) {}

Bootstrap::~Bootstrap() = default;

int Bootstrap::rank() const {
  return state_->own.rank;
}

int Bootstrap::ranks() const {
  return state_->own.tree.ranks();
}

std::uint64_t Bootstrap::job_id() const {
  return state_->own.key.job;
}

Directory Bootstrap::directory() const {
  return {state_->board, state_->own.key, state_->contacts};
}

std::vector<std::vector<std::byte>> Bootstrap::all_gather_bytes(std::span<const std::byte> own) {
  Message record = packed(rank(), own.size());
  append(record, own);
  const SharedMessage reply = state_->gather(std::move(record));
  std::vector<Message> all(ranks());
  for (Reader records = body_of(*reply); !records.rest().empty();) {
    Message& place = all.at(records.take<int>());
    append(place, records.take(records.take<std::size_t>()));
  }
  return all;
}

void Bootstrap::barrier() {
  state_->gather({});
}

std::unique_ptr<Bootstrap> Bootstrap::subgroup(std::span<const int> members, Cancel cancel) {
  std::vector<Contact> contacts;
  std::vector<bool> listed(ranks());
  std::uint64_t list_hash = job_id();
  for (const int member : members) {
    if (member < 0 || member >= ranks() || listed[member]) {
      throw RuntimeError(ncclInvalidArgument, "rank {} is listed twice, or is not one of the {} ranks", member,
                         ranks());
    }
    listed[member] = true;
    contacts.push_back(state_->contacts[member]);
    list_hash = hash_of(list_hash, member);
  }
  if (!listed[rank()]) throw RuntimeError(ncclInvalidArgument, "rank {} is no member of its own subgroup", rank());

  const auto start = Clock::now();
  Key key = state_->own.key;
  key.job = hash_of(list_hash, state_->subgroups_made[list_hash]++);
  const int new_rank = static_cast<int>(std::ranges::find(members, rank()) - members.begin());
  const meeting::Member::Identity identity{key, job_id(), Tree(static_cast<int>(members.size()), 1), new_rank,
                                           init_timeout()};
  auto state = std::make_unique<State>(state_->board, identity, std::move(cancel));
  state->await(
      [parent = state_->member, contacts](meeting::Member& self, meeting::Member::Outcome outcome) {
        self.branch_off(*parent, contacts, std::move(outcome));
      },
      state_->is_cancelled() ? nullptr : state_.get());
  state->contacts = std::move(contacts);
  log(Subsystem::bootstrap, "Bootstrap timings: job {:016x} rank {} of {}: subgroup of job {:016x} {:.2f} ms", key.job,
      new_rank, members.size(), job_id(), Milliseconds(Clock::now() - start).count());
  return std::unique_ptr<Bootstrap>(new Bootstrap(std::move(state)));
}

void Bootstrap::cancel() {
  state_->cancel();
}

}  // namespace tutti
