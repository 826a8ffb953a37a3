#include "algorithms/direct.hpp"

#include <gtest/gtest.h>

#include <map>

#include "algorithms/registry.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

/// A rank and one of its blocks.
using Block = std::pair<int, int>;

std::optional<DirectForm> form_of(std::string_view algorithm, Collective collective, int ranks) {
  return direct_form(Schedule(find_algorithm(algorithm), collective, {{0, ranks}}), 288);
}

/// The inputs, in order, of which the ranks' programs together make each output.
std::map<Block, std::vector<Block>> outputs_made_directly(const Schedule& schedule) {
  std::map<Block, std::vector<Block>> outputs;
  const DirectForm form = direct_form(schedule, 6).value_or(DirectForm{});
  for (int rank = 0; rank < schedule.ranks(); ++rank) {
    const Unrolled& program = form.programs.at(rank);
    const auto block_of = [&](const Port& port) { return Block(port.is_local() ? rank : port.peer, +port.block); };
    for (const Wave& wave : program.waves) {
      EXPECT_TRUE(wave.ports() <= 6 || wave.lanes == 1);
      for (auto ports = program.ports_of(wave); !ports.empty(); ports = ports.subspan(wave.lane_ports())) {
        std::vector<Block> inputs;
        for (const Port& source : ports.first(wave.sources)) inputs.push_back(block_of(source));
        for (const Port& sink : ports.subspan(wave.sources, wave.sinks)) {
          EXPECT_TRUE(outputs.emplace(block_of(sink), inputs).second) << "an output is written twice";
        }
      }
    }
  }
  return outputs;
}

std::map<Block, std::vector<Block>> outputs_wanted(const Schedule& schedule) {
  const Call call{.collective = schedule.collective(), .root = schedule.root()};
  const int ranks = schedule.ranks();
  std::map<Block, std::vector<Block>> outputs;
  for (int rank = 0; rank < ranks; ++rank) {
    for (int block = 0; call.has_output(rank) && block < schedule.blocks_of(Port::output); ++block) {
      const int input = input_is_per_rank(call.collective) ? rank : output_is_per_rank(call.collective) ? 0 : block;
      for (int source = 0; source < ranks; ++source) {
        if (reduces(call.collective) || source == call.source_of(rank, block, ranks))
          outputs[{rank, block}].emplace_back(source, input);
      }
    }
  }
  return outputs;
}

TEST(DirectForm, MakesEveryOutputOnceFromTheRightInputs) {
  int forms = 0;
  for (const int ranks : {2, 3, 4, 7, 8}) {
    for (const Collective collective : every<Collective>()) {
      for (const Algorithm* algorithm : algorithms_for(collective, {{0, ranks}})) {
        const Schedule schedule(*algorithm, collective, {{0, ranks}}, has_root(collective) ? ranks - 1 : 0);
        if (!direct_form(schedule, 6)) continue;
        SCOPED_TRACE(testing::Message() << algorithm->name << " " << name_of(collective) << " on " << ranks);
        EXPECT_EQ(outputs_made_directly(schedule), outputs_wanted(schedule));
        ++forms;
      }
    }
  }
  EXPECT_GE(forms, 5 * 12) << "one_shot and two_shot alone have so many";
}

TEST(DirectForm, IsMissingWhereRanksPassOnWhatTheyReceive) {
  EXPECT_FALSE(form_of("ring", Collective::all_reduce, 4));
  EXPECT_FALSE(form_of("bruck", Collective::all_to_all, 4));
}

TEST(DirectForm, WorksInPlaceUnlessOneLaneWritesWhatAnotherReads) {
  const auto in_place = [](std::string_view algorithm, Collective collective) {
    return form_of(algorithm, collective, 4).value_or(DirectForm{}).works_in_place;
  };
  EXPECT_TRUE(in_place("two_shot", Collective::all_reduce));
  EXPECT_TRUE(in_place("two_shot", Collective::broadcast));
  EXPECT_TRUE(in_place("one_shot", Collective::all_gather));
  EXPECT_TRUE(in_place("one_shot", Collective::reduce_scatter));
  EXPECT_FALSE(in_place("one_shot", Collective::all_reduce));
  EXPECT_FALSE(in_place("one_shot", Collective::all_to_all));
  EXPECT_FALSE(in_place("one_shot", Collective::sendrecv));
}

TEST(DirectForm, SharesABroadcastEvenly) {
  for (const int ranks : {2, 8}) {
    const DirectForm form = form_of("two_shot", Collective::broadcast, ranks).value_or(DirectForm{});
    for (int rank = 0; rank < ranks; ++rank) EXPECT_LE(form.programs.at(rank).ports.size(), 1 + ranks);
  }
}

}  // namespace
}  // namespace tutti
