#pragma once

#include "algorithms/task_graph.hpp"

namespace tutti {

/// Makes a worker of each crew, with FIFOs of its own, so that the crews of a thread block run at once.
void split_crews(TaskGraph& graph);

}  // namespace tutti
