#pragma once

#include <array>
#include <map>
#include <vector>

#include "algorithms/job.hpp"

namespace tutti {

/// No run can do a slice faster than this for long, since a FIFO's slot is reused only once its credit has come back.
Seconds credit_pace(const Job& job);

/// Finds how long each further repetition will take, from when the workers finished the last two windows of them.
class Pace {
 public:
  /// The windows end at repetition `last`, counted from 1.
  Pace(const TaskGraph& graph, int last, int window);

  void record(int worker, int repetition, Seconds time);
  /// The larger of the workers' mean, which is right when a delay travels round them, and the slowest worker's
  /// faster window, which is right when one place holds all the others up.
  [[nodiscard]] Seconds period() const;

 private:
  const TaskGraph* graph_;
  int first_;
  int window_;
  std::vector<std::array<Seconds, 3>> marks_;
};

/// The pace of each loop that a task graph cuts short.
class LoopPaces {
 public:
  explicit LoopPaces(const TaskGraph& graph);

  /// `turn` counts from 1.
  void record(int worker, std::size_t task, int turn, Seconds time);
  /// What the turns that were not played add to each slice.
  [[nodiscard]] Seconds skipped_time(const ResourceTimes& busy) const;
  [[nodiscard]] bool empty() const { return loops_.empty(); }

 private:
  struct Loop {
    int skipped = 0;
    Pace pace;
  };
  std::map<std::size_t, Loop> loops_;  // By the task's place in its program.
};

}  // namespace tutti
