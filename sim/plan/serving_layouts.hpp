#pragma once

#include <functional>
#include <vector>

#include "sim/plan/serving_engine.hpp"

namespace tutti::serving {

/// The layouts of at most `gpus` that a search tries, smallest and plainest first, whether they fit or not. A pipeline
/// is among them only where it is pinned, or where a stage that fills a node does not fit alone.
std::vector<Layout> layouts_of(const llm::Model& model, const Topology& topology, const Pins& pins, int gpus,
                               const std::function<bool(const Layout&)>& fits);

}  // namespace tutti::serving
