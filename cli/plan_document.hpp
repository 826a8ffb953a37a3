#pragma once

#include "cli/report.hpp"
#include "sim/plan/serving_plan.hpp"

namespace tutti::cli {

/// All that `tutti plan` found for serving. docs/planning.md describes it. Tables and pages are made from it alone.
Json plan_document(const serving::Plan& plan);

Json model_record(const llm::Model& model);
/// The values of the topology that a plan rests on, each with its origin.
Json assumption_records(const Topology& topology);

}  // namespace tutti::cli
