#include "validation/serving/scoring.hpp"

#include <algorithm>
#include <cmath>

#include "models/error.hpp"
#include "models/llm/catalog.hpp"
#include "models/topology_file.hpp"

namespace tutti::serving {
namespace {

Layout tensor_parallel(const Request& request, int gpus) {
  return {.tp = gpus, .ep = request.model.has_experts() ? gpus : 1};
}

Layout data_parallel(const Request& request, int gpus) {
  return request.model.has_experts() ? Layout{.dp = gpus, .ep = gpus} : tensor_parallel(request, gpus);
}

Pins pins_of(const Layout& layout) {
  return {layout.tp, layout.dp, layout.ep, layout.pp};
}

/// A row gives neither its GPUs nor its batch, but by Little's law its rates do. Prefill takes as many of those GPUs
/// as its predicted rate needs, and the others decode.
double sequences_per_decoding_gpu(const Row& row, const Traffic& traffic, const Prefill& prefill) {
  const double requests_per_second = row.concurrency / (row.tpot.count() * traffic.output);
  const double gpus = requests_per_second * (traffic.input + traffic.output) / row.tokens_per_gpu;
  const double prefilling = row.prefill_gpus * std::max(1.0, requests_per_second / prefill.requests_per_second);
  return row.concurrency / std::max<double>(row.decode_gpus, gpus - prefilling);
}

/// A row does not say how attention was split, so it gets the faster way among those that fit.
OperatingPoint predict_apart(const Row& row, const Request& request, const plan::Roofline& roofline,
                             Interconnect& fabric) {
  const CacheRoute route(fabric, request.gpus);
  const Prefill prefill = prefill_alone({request, roofline, fabric, data_parallel(request, row.prefill_gpus)}, route);
  const double each = sequences_per_decoding_gpu(row, request.traffic, prefill);
  const auto decode_on = [&](const Layout& layout) {
    OperatingPoint point = decode_alone({request, roofline, fabric, layout}, std::max(1.0, each * layout.tp), route);
    point.prefill = prefill;
    return point;
  };
  const OperatingPoint spread = decode_on(data_parallel(request, row.decode_gpus));
  if (request.model.attention.heads % row.decode_gpus != 0) return spread;
  const OperatingPoint split = decode_on(tensor_parallel(request, row.decode_gpus));
  return split.tpot() < spread.tpot() && split.memory.total() <= roofline.gpu().usable_bytes() ? split : spread;
}

}  // namespace

ErrorFigures tpot_figures(std::span<const ScoredRow> rows) {
  std::vector<double> errors;
  for (const ScoredRow& row : rows) errors.push_back(row.error());
  return figures_of_errors(errors);
}

Interconnect& Scorer::fabric_of(const Row& row) {
  if (!fabrics_.contains(row.topology)) {
    fabrics_.try_emplace(row.topology, load_topology(row.topology, overrides_), libraries_);
  }
  return fabrics_.at(row.topology);
}

Request Scorer::request_of(const Row& row) {
  const Subject& subject = row.subject;
  if (!models_.contains(subject.model)) models_.emplace(subject.model, llm::load_model(subject.model));
  Request request{.model = models_.at(subject.model),
                  .traffic = {parse_length(subject.input), parse_length(subject.output)}};
  if (!subject.precision.empty()) request.set_precision(subject.precision);
  request.gpus = std::max(request.gpus, row.prefill_gpus + row.decode_gpus);
  request.tunes_chunk = false;
  request.disaggregated = row.disaggregated;
  return request;
}

llm::Engine Scorer::engine_of(const Row& row) {
  return llm::gpu_of(fabric_of(row).topology()).engine;
}

ScoredRow Scorer::score(const Row& row, const Adjust& adjust) {
  return blaming(row.location, [&]() -> ScoredRow {
    Interconnect& fabric = fabric_of(row);
    const Request request = request_of(row);
    llm::Gpu gpu = llm::gpu_of(fabric.topology());
    if (adjust) adjust(gpu.engine);
    const plan::Roofline roofline = request.roofline_on(gpu);
    if (row.disaggregated) return {row, predict_apart(row, request, roofline, fabric)};
    return {row,
            serve_together({request, roofline, fabric, tensor_parallel(request, row.decode_gpus)}, row.concurrency)};
  });
}

std::vector<Peak> Scorer::peaks(std::span<const Row> rows) {
  std::vector<Row> sorted(rows.begin(), rows.end());
  std::ranges::stable_sort(sorted, std::greater(), &Row::tokens_per_gpu);
  std::vector<Peak> found;
  for (const Row& row : sorted) {
    if (std::ranges::any_of(found, [&](const Peak& peak) { return peak.row.topology == row.topology; })) continue;
    const OperatingPoint point = score(row).predicted;
    Request request = request_of(row);
    request.decode = pins_of(point.layout);
    if (point.prefill) request.prefill = pins_of(point.prefill->layout);
    request.tpot = row.tpot;
    Interconnect& fabric = fabric_of(row);
    found.push_back({row, search(request, request.roofline_on(llm::gpu_of(fabric.topology())), fabric).best});
  }
  return found;
}

}  // namespace tutti::serving
