#pragma once

#include "algorithms/direct.hpp"
#include "algorithms/task_graph.hpp"

namespace tutti {

/// Turns a schedule's graph into that of its direct form, whose links carry the same bytes. Each worker moves all of
/// its share in one task that waits for no message, and then waits for those that it has a part in.
void go_direct(TaskGraph& graph, const DirectForm& form);

}  // namespace tutti
