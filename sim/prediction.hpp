#pragma once

#include <map>
#include <span>
#include <vector>

#include "algorithms/selection.hpp"
#include "models/workload.hpp"
#include "sim/isolation.hpp"

namespace tutti {

struct Question {
  Call call;  ///< Its count comes from each size.
  std::vector<Bytes> sizes;
  Constraints constraints = {};
  Detail detail = Detail::folded;
};

struct Prediction {
  Bytes size = 0;
  Seconds time{};
  Choice choice;
  /// The payload from each rank to each other. Only exact runs count it.
  std::map<std::pair<int, int>, Bytes> traffic;
};

/// For each size, simulates the candidates that the estimate ranks near the top, and keeps the fastest.
std::vector<Prediction> predict(const Fabric& fabric, const Question& question, const Progress& progress = {});

}  // namespace tutti
