#pragma once

#include <map>
#include <optional>
#include <vector>

#include "algorithms/chooser.hpp"
#include "models/workload.hpp"
#include "sim/explanation.hpp"
#include "sim/isolation.hpp"

namespace tutti {

/// Another collective that the same ranks start at the same moment, on thread blocks of its own.
struct Neighbour {
  Collective collective = Collective::all_reduce;
  Bytes size = 0;
};

struct Question {
  Call call;  ///< Its count comes from each size.
  std::vector<Bytes> sizes;
  Constraints constraints = {};
  Detail detail = Detail::folded;
  std::vector<Neighbour> neighbours = {};
  bool explain = false;
  bool trace = false;
  Library library = Library::tutti;
  bool direct = false;  ///< Tutti's ranks may use each other's buffers. It cannot go with neighbours.
};

struct Prediction {
  Bytes size = 0;
  Seconds time{};
  Choice choice;
  Seconds time_alone{};
  std::vector<Seconds> neighbour_times = {};
  /// The payload from each rank to each other. Only exact runs count it.
  std::map<std::pair<int, int>, Bytes> traffic = {};
  std::optional<Explanation> explanation = {};  ///< Like the trace, of the call alone.
  std::string trace = {};
  std::vector<Explanation::BusyLink> links = {};
  std::vector<std::string> omissions = {};  ///< Why any algorithm that applies was not considered.
};

/// For each size, simulates what NCCL or RCCL would choose. For Tutti it simulates the candidates that the estimate
/// ranks near the top, and keeps the fastest.
std::vector<Prediction> predict(const Fabric& fabric, const Question& question, const Progress& progress = {});

/// The same for one size after another, without neighbours. `fabric` must outlast the result.
std::function<Prediction(Bytes size)> predictor_for(const Fabric& fabric, const Question& question);

/// The time of a dispatch or a combine, and then those of collectives of bf16 that start with it.
std::vector<Seconds> times_beside(const TokenJob& tokens, const std::vector<Neighbour>& neighbours, Detail detail);

}  // namespace tutti
