#include <gmock/gmock.h>

#include "models/error.hpp"
#include "models/topology_file.hpp"
#include "sim/plan/training_search.hpp"

namespace tutti::plan {
namespace {

class Training : public testing::Test {
 protected:
  static llm::Model dense_model() {
    return {.name = "dense",
            .layers = 32,
            .hidden = 4096,
            .vocabulary = 32000,
            .mlp_width = 14336,
            .attention = {.heads = 32, .kv_heads = 8, .key_width = 128, .value_width = 128}};
  }

  static llm::Model sparse_model() {
    llm::Model model = dense_model();
    model.experts = {.layers = 32, .count = 64, .top_k = 4, .width = 2048};
    return model;
  }

  static Roofline on(const Communication& fabric, llm::Model model = dense_model()) {
    return {std::move(model), llm::gpu_of(fabric.topology()), {}};
  }

  Communication nodes_{load_topology("hgx-h100")};
  Roofline dense_ = on(nodes_);
  TrainingWork work_{.sequence = 4096, .global_batch = 64};
};

TEST_F(Training, HoldsEighteenBytesForAParameterUnlessTheyAreSharded) {
  const double parameters = dense_model().parameters();
  const auto state = [&](Sharding sharding, int span) {
    const TrainingMemory memory = training_memory(dense_, work_, {.dp = 8, .sharding = sharding, .shard_span = span});
    return (memory.total() - memory.activations) / parameters;
  };
  EXPECT_NEAR(state(Sharding::none, 1), 18, 1e-9);
  EXPECT_NEAR(state(Sharding::optimizer, 8), 6 + 12.0 / 8, 1e-9);
  EXPECT_NEAR(state(Sharding::full, 8), 18.0 / 8 + (2 * 2 + 4) / 32.0, 1e-9);
}

TEST_F(Training, KeepsActivationsForEachMicroBatchInFlightUnlessItRecomputes) {
  const auto kept = [&](const TrainingLayout& layout) { return training_memory(dense_, work_, layout).activations; };
  EXPECT_NEAR(kept({.pp = 4}), kept({}), 1);  // A quarter of the layers, for four micro-batches.
  EXPECT_GT(kept({.pp = 4, .interleave = 2}), kept({.pp = 4}));
  EXPECT_LT(kept({.recomputed = 32}), kept({}) / 5);
  const auto arithmetic = [&](int recomputed) {
    return step_time(dense_, nodes_, work_, {.recomputed = recomputed}).work.compute;
  };
  EXPECT_NEAR(arithmetic(32) / arithmetic(0), 4.0 / 3, 0.01);
}

TEST_F(Training, CountsSixOperationsForEachParameterAndToken) {
  const llm::Model model = dense_model();
  const double attention = 6.0 * model.layers * model.hidden * work_.sequence;
  const double flops = work_.tokens() * (6 * (model.parameters() - model.embedding_parameters()) + attention);
  EXPECT_NEAR(ideal_step_time(dense_, work_).count() * dense_.gpu().flops_for(llm::Precision::bf16) / flops, 1, 1e-9);
}

TEST_F(Training, InterleavingShrinksTheBubble) {
  llm::Model even = dense_model();
  even.vocabulary = 1;
  const auto bubble = [&](int interleave) {
    const StepTime step =
        step_time(on(nodes_, even), nodes_, work_, {.pp = 4, .interleave = interleave}, Simulated::nothing);
    return step.bubble / step.work.total();
  };
  EXPECT_NEAR(bubble(1), 3.0 / 64, 0.003);
  EXPECT_NEAR(bubble(4), 3.0 / 64 / 4, 0.003);
}

TEST_F(Training, HidesBucketsBehindTheBackwardPass) {
  const auto exposed = [&](Bytes bucket) {
    work_.bucket = bucket;
    return step_time(dense_, nodes_, work_, {.dp = 16}).data;
  };
  const Seconds whole = nodes_.collective(Collective::all_reduce, {16}, 2 * dense_model().parameters()).time;
  EXPECT_NEAR(exposed(max_message_bytes) / whole, 1, 1e-9);
  EXPECT_LT(exposed(Bytes{256} << 20) / whole, 0.8);
}

TEST_F(Training, ExpertsGainFromAWiderNvlinkDomain) {
  const auto exposed = [&](const std::string& preset) {
    Communication fabric(load_topology(preset));
    return step_time(on(fabric, sparse_model()), fabric, work_, {.dp = 16, .ep = 16}).experts.count();
  };
  EXPECT_GT(exposed("hgx-b200"), 1.5 * exposed("gb200-nvl72"));
}

TEST_F(Training, NoPinnedLayoutBeatsTheSearch) {
  TrainingQuestion question{.work = work_, .gpus = 16};
  const TrainingFindings free = search_training(dense_, nodes_, question);
  EXPECT_EQ(free.best->layout.gpus(), 16);
  EXPECT_LE(free.best->memory.total(), dense_.gpu().usable_bytes());
  for (const TrainingPins& pins :
       {TrainingPins{.tp = 4}, TrainingPins{.pp = 2}, TrainingPins{.sharding = Sharding::full}}) {
    question.pins = pins;
    EXPECT_GE(search_training(dense_, nodes_, question).best->step.total(), free.best->step.total());
  }
}

TEST_F(Training, PicksTheCheapestJobWithinTheTarget) {
  TrainingQuestion question{.work = work_, .gpus = 16, .pins = {.tp = 1, .pp = 1}};
  const TrainingFindings all = search_training(dense_, nodes_, question);
  const TrainingPoint& one_node = all.jobs.at(all.jobs.size() - 2);
  ASSERT_GT(one_node.tokens_per_gpu, all.best->tokens_per_gpu);
  question.target = one_node.step.total();
  EXPECT_EQ(search_training(dense_, nodes_, question).best->layout.gpus(), 8);
  question.target = all.best->step.total() / 2;
  EXPECT_FALSE(search_training(dense_, nodes_, question).best);
}

TEST_F(Training, NamesTheSmallestJobThatFits) {
  const Roofline sparse = on(nodes_, sparse_model());
  const TrainingFindings findings = search_training(sparse, nodes_, {.work = work_, .gpus = 8});
  ASSERT_TRUE(findings.misfit && findings.misfit->smallest);
  EXPECT_GT(findings.misfit->nearest.memory.total(), sparse.gpu().usable_bytes());
  EXPECT_EQ(findings.misfit->smallest->layout.gpus(), 16);  // 53B parameters of 18 bytes, in nodes of 640 GB.
  EXPECT_FALSE(search_training(sparse, nodes_, {.work = work_, .gpus = 16}).misfit);
  const TrainingPins copies{.tp = 1, .pp = 1, .ep = 1, .sharding = Sharding::none};
  const TrainingMisfit pinned = *search_training(sparse, nodes_, {.work = work_, .gpus = 16, .pins = copies}).misfit;
  EXPECT_TRUE(pinned.drops_pins);
  EXPECT_EQ(pinned.smallest->layout.gpus(), 16);
}

TEST_F(Training, RefusesPinsThatAllowNoLayout) {
  for (const TrainingPins& pins :
       {TrainingPins{.tp = 3}, TrainingPins{.ep = 2}, TrainingPins{.pp = 33}, TrainingPins{.dp = 128},
        TrainingPins{.tp = 8, .pp = 4}, TrainingPins{.pp = 1, .interleave = 2}}) {
    EXPECT_THROW(search_training(dense_, nodes_, {.work = work_, .gpus = 16, .pins = pins}), InputError);
  }
}

}  // namespace
}  // namespace tutti::plan
