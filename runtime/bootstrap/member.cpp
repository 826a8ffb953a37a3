#include "runtime/bootstrap/member.hpp"

#include <utility>

#include "runtime/bootstrap/rendezvous.hpp"

namespace tutti::meeting {
namespace {

constexpr std::chrono::milliseconds time_before_watching(20);  // Most gathers are over by then.
constexpr std::chrono::milliseconds patience_per_level(200);

bool is_error(const Message& reply) {
  return Reader(reply).take<std::int32_t>() != ncclSuccess;
}

}  // namespace

Member::Member(Switchboard& board, const Identity& identity)
    : board_(board),
      own_(identity),
      parent_(own_.tree.parent_of(own_.rank)),
      children_(own_.tree.children_of(own_.rank)) {}

void Member::check_in(const std::vector<Invitation>& invitations, Outcome outcome) {
  board_.open(own_.key, shared_from_this());
  if (!begin(std::move(outcome))) return;
  const auto seats = own_.tree.seats_of(own_.rank);
  awaited_ = seats.size();
  for (const Tree::Seat seat : seats) {
    const Invitation& invitation = invitations[seat.id];
    const CheckIn details{{board_.address(), own_.key.extension},
                          own_.tree.ranks(),
                          own_.tree.ids(),
                          seat.id,
                          static_cast<std::int32_t>(own_.timeout.count())};
    call({"the unique id's rendezvous (which serves one communicator, until a rank fails or time is up)",
          invitation.address, own_.timeout, 2 * own_.timeout + std::chrono::seconds(1)},
         packed(Request{invitation.key, invitation.key.job, Purpose::check_in, own_.rank}, details),
         [this](const SharedMessage& reply) {
           for (Reader contacts = body_of(*reply); !contacts.rest().empty();) {
             const int rank = contacts.take<int>();
             neighbours_[rank] = contacts.take<Contact>();
           }
           if (--awaited_ > 0) return;
           expect_neighbours_known();
           finish(reply);
         });
  }
}

void Member::expect_neighbours_known() const {
  const auto is_known = [this](int rank) { return neighbours_.contains(rank); };
  if (std::ranges::all_of(children_, is_known) && (!parent_ || is_known(*parent_))) return;
  throw RuntimeError(ncclInternalError, "the rendezvous did not name the neighbours of rank {}", own_.rank);
}

void Member::branch_off(Member& parent, const std::vector<Contact>& contacts, Outcome outcome) {
  board_.open(own_.key, shared_from_this());
  if (parent_) neighbours_[*parent_] = contacts[*parent_];
  for (const int child : children_) neighbours_[child] = contacts[child];
  parent.entered_.insert(own_.key.job);
  while (auto early = parent.early_.extract(own_.key.job)) {
    serve(early.mapped().request, std::move(early.mapped().body), early.mapped().visit);
  }
  gather({}, std::move(outcome));
}

void Member::gather(Message record, Outcome outcome) {
  if (!begin(std::move(outcome))) return;
  records_ = std::move(record);
  pending_.push_back(board_.after(time_before_watching, [this] { watch_neighbours(); }));
  pending_.push_back(board_.after(patience(own_.tree.depth_limit() - own_.tree.depth_of(own_.rank)), [this] {
    std::vector<int> absent = children_;
    std::erase_if(absent, [this](int child) { return contributions_.contains(child); });
    fail(reply_of(missed(own_.timeout, absent)));
  }));
  pass_up_if_complete();
}

/// Ranks nearer the root wait longer, so that the error which spreads comes from beside the missing rank.
std::chrono::milliseconds Member::patience(int levels) const {
  return own_.timeout + levels * patience_per_level;
}

/// None of them can be through with this gather before this rank has done its part.
void Member::watch_neighbours() {
  for (const auto& [rank, contact] : neighbours_) {
    call(rank, Purpose::watch, {}, [](const SharedMessage& /*success*/) {
      throw RuntimeError(ncclInternalError, "a neighbour answered a watch with no failure");
    });
  }
}

void Member::pass_up_if_complete() {
  if (!records_ || contributions_.size() < children_.size()) return;
  Message records = *std::exchange(records_, std::nullopt);
  for (const auto& [child, arrival] : contributions_) append(records, arrival.body);
  pending_.clear();
  if (!parent_) return pass_down(reply_of(ncclSuccess, records));
  call(*parent_, Purpose::contribute, records, [this](const SharedMessage& reply) { pass_down(reply); });
}

/// Ends only when the children have the reply, since the process may exit right afterwards.
void Member::pass_down(const SharedMessage& reply) {
  awaited_ = contributions_.size();
  passing_down_ = true;
  for (const auto& [child, arrival] : std::exchange(contributions_, {})) {
    arrival.visit->answer(reply);
    arrival.visit->on_hang_up([weak = weak_from_this(), outcome = outcome_, reply] {
      const auto self = weak.lock();
      if (self && self->outcome_ == outcome && --self->awaited_ == 0) self->finish(reply);
    });
  }
  if (awaited_ == 0) return finish(reply);
  pending_.push_back(board_.after(own_.timeout, [this, reply] { finish(reply); }));
}

void Member::serve(const Request& request, Message body, const std::shared_ptr<Visit>& visit) {
  if (request.to.job != own_.key.job) {
    if (entered_.contains(request.to.job)) return visit->answer(nobody_there());
    early_.emplace(request.to.job, Arrival{request, std::move(body), visit});
    visit->on_hang_up([weak = weak_from_this(), gone = visit.get()] {
      const auto self = weak.lock();
      if (self) std::erase_if(self->early_, [gone](const auto& entry) { return entry.second.visit.get() == gone; });
    });
  } else if (failure_) {
    visit->answer(failure_);
  } else if (request.purpose == Purpose::watch) {
    watchers_.insert(visit);
    visit->on_hang_up([weak = weak_from_this(), gone = std::weak_ptr(visit)] {
      if (const auto self = weak.lock()) self->watchers_.erase(gone.lock());
    });
  } else if (std::ranges::count(children_, request.from) == 0) {
    visit->answer(reply_of(RuntimeError(ncclInternalError, "rank {} is not below rank {}", request.from, own_.rank)));
  } else {
    contributions_[request.from] = {request, std::move(body), visit};
    visit->on_hang_up([weak = weak_from_this(), child = request.from] {
      if (const auto self = weak.lock())
        self->fail(reply_of(RuntimeError(ncclRemoteError, "rank {} failed or left", child)));
    });
    pass_up_if_complete();
  }
}

void Member::fail(const SharedMessage& error) {
  if (failure_) return;
  failure_ = error;
  for (const auto& [child, arrival] : std::exchange(contributions_, {})) arrival.visit->answer(error);
  for (const auto& watcher : std::exchange(watchers_, {})) watcher->answer(error);
  if (!passing_down_) finish(error);  // A gather that has succeeded stays so, even if a child fails in the next.
}

void Member::leave() {
  fail(reply_of(RuntimeError(ncclRemoteError, "rank {} failed or left", own_.rank)));
  for (const auto& [job, arrival] : std::exchange(early_, {})) arrival.visit->answer(nobody_there());
  finish(failure_);
  board_.close(own_.key);
}

bool Member::begin(Outcome outcome) {
  outcome_ = std::move(outcome);
  if (failure_) finish(failure_);
  return !failure_;
}

void Member::finish(SharedMessage reply) {
  records_.reset();
  passing_down_ = false;
  pending_.clear();
  if (const Outcome outcome = std::exchange(outcome_, nullptr)) outcome->set_value(std::move(reply));
}

void Member::call(Callee callee, Message request, std::function<void(const SharedMessage&)> on_success) {
  pending_.push_back(board_.call(std::move(callee), std::move(request),
                                 [this, on_success = std::move(on_success)](const SharedMessage& reply) {
                                   try {
                                     is_error(*reply) ? fail(reply) : on_success(reply);
                                   } catch (const RuntimeError& error) {  // Or this rank would wait without end.
                                     fail(reply_of(error));
                                   }
                                 }));
}

void Member::call(int rank, Purpose purpose, std::span<const std::byte> body,
                  std::function<void(const SharedMessage&)> on_success) {
  const Contact& contact = neighbours_.at(rank);
  Message request =
      packed(Request{{own_.key.secret, own_.key.job, contact.extension}, own_.parent_job, purpose, own_.rank});
  append(request, body);
  const int levels = own_.tree.depth_limit() + own_.tree.depth_of(own_.rank) + 1;
  call({fmt::format("rank {}", rank), contact.address, own_.timeout, patience(levels)}, std::move(request),
       std::move(on_success));
}

}  // namespace tutti::meeting
