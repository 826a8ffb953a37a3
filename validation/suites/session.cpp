#include "validation/suites/session.hpp"

#include "models/error.hpp"
#include "validation/bench.hpp"

namespace tutti {
namespace {

template <class Value>
std::vector<Value> given_or(const std::vector<Value>& given, std::vector<Value> usual) {
  if (given.empty()) return usual;
  return given;
}

}  // namespace

Session::Session(const SuitePlan& plan, const SuiteListener& listener)
    : plan_(plan),
      listener_(listener),
      team_(std::make_unique<Team>(plan.backend, plan.launch ? plan.ranks : rank_counts().front(), plan.launch)),
      own_(CollectiveLibrary::own()),
      peer_(*load_peer(*team_, plan.peer_library)) {
  team_->succeed_together([&] {
    if (plan.graph.value_or(false)) team_->expect_graphs();
    const int fewest = rank_counts().back();
    if (plan.root >= fewest) throw InputError("root {} is not one of {} ranks", plan.root, fewest);
    listener.on_start(*team_, peer_);
  });
}

const Team& Session::team(int ranks) {
  if (team_->ranks() != ranks) {
    team_.reset();
    team_ = std::make_unique<Team>(plan_.backend, ranks);
  }
  return *team_;
}

std::vector<int> Session::rank_counts(std::vector<int> usual) const {
  if (plan_.launch) return {plan_.launch->ranks};
  if (plan_.ranks) return {*plan_.ranks};
  return usual;
}

std::vector<Collective> Session::grid_collectives() {
  using enum Collective;
  return {all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, sendrecv};
}

std::vector<Collective> Session::collectives(std::vector<Collective> usual) const {
  return given_or(plan_.collectives, std::move(usual));
}

std::vector<DataType> Session::types(bool usually_bf16_too) const {
  if (usually_bf16_too && on_gpu()) return given_or(plan_.types, {DataType::f32, DataType::bf16});
  return given_or(plan_.types, {DataType::f32});
}

std::vector<Bytes> Session::sizes(std::vector<Bytes> usual) const {
  return given_or(plan_.sizes, std::move(usual));
}

std::vector<bool> Session::modes(bool usually_plain_too) const {
  if (!plan_.graph && on_gpu() && usually_plain_too) return {false, true};
  return {plan_.graph.value_or(on_gpu())};
}

std::vector<Cell> Session::cells(int ranks, std::span<const Collective> collectives, std::span<const DataType> types,
                                 std::span<const Bytes> sizes, const std::vector<bool>& modes) const {
  std::vector<Cell> all;
  // Plain launches come first, since they cost NCCL more once a communicator has been captured.
  for (const bool graph : modes) {
    for (const Collective collective : collectives) {
      for (const DataType type : types) {
        const Call call{collective, type, plan_.op, plan_.root};
        for (const Bytes size : sizes) all.push_back({ranks, call.at_size(size, ranks), size, graph});
      }
    }
  }
  return all;
}

}  // namespace tutti
