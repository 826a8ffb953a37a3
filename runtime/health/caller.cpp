#include "runtime/health/caller.hpp"

namespace tutti::health {
namespace {

constexpr int fan_out = 8;
constexpr int above_all = -1;
constexpr std::chrono::milliseconds time_for_a_level(200);

int first_child_of(int rank) {
  return fan_out * (rank + 1);
}

}  // namespace

meeting::Pending Caller::call(int rank, meeting::Purpose purpose, const meeting::Message& body,
                              std::optional<std::chrono::milliseconds> patience, std::chrono::seconds silence,
                              std::function<void(meeting::SharedMessage)> on_reply) {
  const meeting::Contact& contact = contacts_.at(rank);
  meeting::Message request =
      meeting::packed(meeting::Request{{key_.secret, key_.job, contact.extension}, 0, purpose, rank_});
  meeting::append(request, body);
  return board_.call({fmt::format("rank {}", rank), contact.address, silence, patience}, std::move(request),
                     std::move(on_reply));
}

void Caller::request(int rank, meeting::Purpose purpose, const meeting::Message& body,
                     std::chrono::milliseconds patience, std::function<void(const meeting::Message&)> on_reply) {
  const auto place = pending_.emplace(pending_.end());
  *place = call(rank, purpose, body, patience, std::chrono::ceil<std::chrono::seconds>(patience),
                [this, place, on_reply = std::move(on_reply)](const meeting::SharedMessage& reply) {
                  pending_.erase(place);
                  on_reply(*reply);
                });
}

void Caller::after(std::chrono::milliseconds delay, meeting::Task task) {
  const auto place = pending_.emplace(pending_.end());
  *place = board_.after(delay, [this, place, task = std::move(task)] {
    pending_.erase(place);
    task();
  });
}

void Caller::ask(int rank, const Question& question, Then then) {
  request(rank, meeting::Purpose::ask, meeting::packed(question), time_for_a_level,
          [rank, then = std::move(then)](const meeting::Message& reply) {
            then(reports_in(reply).value_or(Reports{report_of_absent(rank, reply)}));
          });
}

void Caller::canvass(const Question& question, const std::optional<Verdict>& verdict, Then then) {
  meeting::Message body = meeting::packed(question);
  append(body, verdict);
  canvass_below(above_all, body, [then = std::move(then)](Reports reports) { then(merged(std::move(reports))); });
}

void Caller::canvass_below(int parent, const meeting::Message& body, Then then) {
  const auto ranks = static_cast<int>(contacts_.size());
  const int first = first_child_of(parent);
  const int end = std::min(first + fan_out, ranks);
  if (first >= end) return then({});

  struct Tally {
    Reports reports;
    int awaited;
    Then then;

    void add(Reports more) {
      std::ranges::move(more, std::back_inserter(reports));
      if (--awaited == 0) then(std::move(reports));
    }
  };
  const auto tally = std::make_shared<Tally>(Tally{{}, end - first, std::move(then)});
  for (int child = first; child < end; ++child) {
    int levels = 1;
    for (int below = first_child_of(child); below < ranks; below = first_child_of(below)) ++levels;
    request(child, meeting::Purpose::canvass, body, levels * time_for_a_level,
            [this, child, body, tally](const meeting::Message& reply) {
              if (std::optional<Reports> reports = reports_in(reply)) return tally->add(std::move(*reports));
              tally->reports.push_back(report_of_absent(child, reply));
              canvass_below(child, body, [tally](Reports more) { tally->add(std::move(more)); });
            });
  }
}

}  // namespace tutti::health
