#include "sim/timeline.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace tutti {
namespace {

using nlohmann::json;

std::string party_name(const TaskGraph::Worker& worker) {
  return worker.is_switch() ? "switch" : fmt::format("rank {}", worker.rank);
}

std::string step_name(const TaskGraph::Task& task, const Wave& wave) {
  std::string name = task.receives.empty() ? "" : "receive ";
  name += wave.sources > 1 ? "reduce" : "copy";
  return task.sends.empty() ? name : name + " send";
}

/// Perfetto prints the identifier after the name, where it could be taken for a rank.
json naming(const char* what, int process, int thread, const std::string& name) {
  return {{"ph", "M"}, {"name", what}, {"pid", process}, {"tid", thread}, {"args", {{"name", name + ", id"}}}};
}

class TraceText {
 public:
  void operator()(const json& event) { text_ += (text_.back() == '[' ? "\n" : ",\n") + event.dump(); }
  [[nodiscard]] std::string finish() const { return text_ + "\n]}\n"; }

 private:
  std::string text_ = R"({"schema":1,"displayTimeUnit":"ns","traceEvents":[)";
};

}  // namespace

std::string timeline_json(const TokenJob& job, const Numbers& outcome) {
  TraceText add;
  add(naming("process_name", 1, 1, "call"));
  add({{"ph", "X"}, {"name", "launch"}, {"pid", 1}, {"tid", 1}, {"ts", 0}, {"dur", Microseconds(job.launch).count()}});
  for (std::size_t index = 0; index < job.legs.size(); ++index) {
    const TokenJob::Leg& leg = job.legs[index];
    const int process = leg.rank + 2;
    const int thread = leg.name == "forward" ? 2 : 1;  // It runs beside the rank's own sends.
    const double start = Microseconds(Seconds(outcome[1 + 2 * index])).count();
    const double end = Microseconds(Seconds(outcome[2 + 2 * index])).count();
    if (leg.rank >= 0 && leg.after.empty()) add(naming("process_name", process, 0, fmt::format("rank {}", leg.rank)));
    if (end > start)
      add({{"ph", "X"}, {"name", leg.name}, {"pid", process}, {"tid", thread}, {"ts", start}, {"dur", end - start}});
  }
  return add.finish();
}

std::string timeline_json(const Job& job, const Outcome& outcome) {
  const TaskGraph& graph = *job.graph;
  TraceText add;

  // Identifiers start at 1, since Perfetto keeps 0 for the idle task.
  const int whole = 1;
  const auto process_of = [](const TaskGraph::Worker& worker) { return worker.rank + 2; };
  const double launch = Microseconds(job.launch()).count();
  const double total = Microseconds(outcome.time).count();
  const double skipped = Microseconds(outcome.extrapolated).count();
  add(naming("process_name", whole, whole, "call"));
  for (const auto& [name, start, length] : {std::tuple{"launch", 0.0, launch},
                                            {"simulated", launch, total - skipped - launch},
                                            {"extrapolated from the steady state", total - skipped, skipped}}) {
    if (length > 0) add({{"ph", "X"}, {"name", name}, {"pid", whole}, {"tid", whole}, {"ts", start}, {"dur", length}});
  }
  const int first_thread = 1'000'000;
  for (int id = 0; id < std::ssize(graph.workers); ++id) {
    const TaskGraph::Worker& worker = graph.workers[id];
    const double others = worker.members * job.copies() - 1;
    add(naming("process_name", process_of(worker), 0, party_name(worker)));
    add(naming(
        "thread_name", process_of(worker), first_thread + id,
        fmt::format("channel {}", worker.channel) + (others > 0 ? fmt::format(" and {:.0f} like it", others) : "")));
  }

  std::size_t messages = 0;
  for (const Span& span : outcome.timeline) {
    const auto id = static_cast<int>(span.worker);
    const auto task = static_cast<std::size_t>(span.task);
    const TaskGraph::Worker& worker = graph.workers[id];
    json event = {{"pid", process_of(worker)},
                  {"tid", first_thread + id},
                  {"ts", launch + span.start_us},
                  {"args", {{"slice", span.slice}, {"bytes", span.bytes}}}};
    if (span.receiver < 0) {
      event.update({{"ph", "X"},
                    {"name", step_name(worker.tasks[task], worker.waves[task])},
                    {"dur", span.end_us - span.start_us}});
    } else {  // Messages overlap, so they are asynchronous events.
      const std::string name = "to " + party_name(graph.workers[static_cast<std::size_t>(span.receiver)]);
      event.update({{"ph", "b"}, {"cat", "message"}, {"id2", {{"local", std::to_string(++messages)}}}, {"name", name}});
      add(event);
      event.update({{"ph", "e"}, {"ts", launch + span.end_us}});
    }
    add(event);
  }
  return add.finish();
}

}  // namespace tutti
