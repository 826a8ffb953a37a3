#include "sim/trust.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/names.hpp"

namespace tutti {
namespace {

using Records = std::vector<ErrorRecord>;

struct Shape {
  int gpus = 0;
  int domains = 0;

  /// With no more domains, and no more GPUs in each.
  [[nodiscard]] bool fits_in(Shape other) const {
    return domains <= other.domains && std::int64_t{gpus} * other.domains <= std::int64_t{other.gpus} * domains;
  }
};

Shape shape_of(const ErrorRecord& record) {
  return {record.gpus, record.domains};
}

/// Keeps the records of the same kind of call. Where there are none, it says what is missing.
std::string keep_alike(Records& records, const Question& question, Shape job) {
  const Call& call = question.call;
  const auto none_is = [&](auto alike) {
    std::erase_if(records, [&](const ErrorRecord& record) { return !alike(record); });
    return records.empty();
  };
  if (none_is([&](const ErrorRecord& record) { return record.library == question.library; })) {
    return fmt::format("no measurement of {} on this system", name_of(question.library));
  }
  const std::string what =
      fmt::format("{} {} the network", name_of(call.collective), job.domains > 1 ? "across" : "without");
  if (none_is([&](const ErrorRecord& record) {
        return record.collective == call.collective && (record.domains > 1) == (job.domains > 1);
      })) {
    return "no measurement of " + what;
  }
  if (none_is([&](const ErrorRecord& record) { return record.arithmetic == arithmetic_of(call); })) {
    return fmt::format("no measurement of {} with {}{}", what, name_of(call.type),
                       reduces(call.collective) ? fmt::format(" and {}", name_of(call.op)) : "");
  }
  return "";
}

/// By the nearest shape on each side, which may be the job's own. `records` have the nearest first.
std::optional<Trust> enclose(const Records& records, Shape job) {
  const auto below = std::ranges::find_if(
      records, [&](Shape shape) { return shape.fits_in(job); }, shape_of);
  const auto above = std::ranges::find_if(
      records, [&](Shape shape) { return job.fits_in(shape); }, shape_of);
  if (below == records.end() || above == records.end()) return {};
  return Trust{below->median > above->median ? *below : *above, "", below != above};
}

Trust trust_by_shape_and_size(Records records, Shape job, Bytes size) {
  std::ranges::stable_sort(records, {}, [&](const ErrorRecord& record) {
    return std::pair(std::abs(record.gpus - job.gpus), std::abs(record.domains - job.domains));
  });
  const std::optional<Trust> at_any_size = enclose(records, job);
  const std::string jobs =
      fmt::format("{} GPUs{}", job.gpus, job.domains > 1 ? fmt::format(" in {} NVLink domains", job.domains) : "");
  if (!at_any_size) return {records.front(), jobs + " were not measured"};
  std::erase_if(records, [&](const ErrorRecord& record) { return size < record.smallest || size > record.largest; });
  return enclose(records, job).value_or(Trust{at_any_size->record, "this size was not measured on or around " + jobs});
}

/// What sets the question apart from the record, whatever the job's shape and size.
std::string difference_from(const ErrorRecord& record, const Topology& topology, const Question& question,
                            std::optional<bool> graph) {
  if (record.digest != digest_of(topology, record.library)) return "the topology differs from the measured system";
  if (record.graph != graph.value_or(record.library == Library::tutti)) {
    return record.graph ? "graph replays were measured, not plain launches"
                        : "plain launches were measured, not graph replays";
  }
  const Constraints& forced = question.constraints;
  if (forced.algorithm != nullptr || forced.protocol || forced.channels) return "a choice is forced";
  return question.neighbours.empty() ? "" : "other collectives run alongside";
}

}  // namespace

Trust trust_of(const Fabric& fabric, const Question& question, Bytes size, std::optional<bool> graph) {
  const Shape job{fabric.ranks(), fabric.seats().back().domain + 1};
  Records records = error_records(fabric.topology());
  if (std::string missing = keep_alike(records, question, job); !missing.empty()) return {{}, std::move(missing)};
  Trust trust = trust_by_shape_and_size(std::move(records), job, size);
  if (std::string difference = difference_from(*trust.record, fabric.topology(), question, graph);
      !difference.empty()) {
    trust.outside = std::move(difference);
  }
  return trust;
}

Trust trust_of(const Fabric& fabric, const TokenQuestion& question, const TokenPrediction& prediction) {
  const Shape job{fabric.ranks(), fabric.seats().back().domain + 1};
  const TokenMode& mode = *prediction.ways.front().mode;
  Records records = error_records(fabric.topology(), true);
  const std::string exchange = exchange_of(mode, question.phase, question.shape);
  std::erase_if(records, [&](const ErrorRecord& record) {
    return record.exchange != exchange || (record.domains > 1) != (job.domains > 1);
  });
  if (records.empty()) {
    return {{},
            fmt::format("no measurement of {} with this shape {} the network", mode.path(),
                        job.domains > 1 ? "across" : "without")};
  }
  const std::string digest = digest_of(fabric.topology(), "moe." + mode.path());
  const bool is_measured = std::ranges::count(records, digest, &ErrorRecord::digest) > 0;
  if (is_measured) std::erase_if(records, [&](const ErrorRecord& record) { return record.digest != digest; });
  Trust trust =
      trust_by_shape_and_size(std::move(records), job, prediction.tokens * question.shape.value_bytes(question.phase));
  if (!is_measured) {
    trust.outside = "such a call was measured only on another system";
  } else if (question.shape.routing == RoutingKind::skewed) {
    trust.outside = "skewed routing was not measured";
  } else if (!question.neighbours.empty()) {
    trust.outside = "other collectives run alongside";
  }
  return trust;
}

}  // namespace tutti
