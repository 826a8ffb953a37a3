#include "runtime/health/sentry.hpp"

#include "models/hash.hpp"
#include "models/text_file.hpp"
#include "runtime/health/absence.hpp"
#include "runtime/health/disagreement.hpp"
#include "runtime/health/endpoint.hpp"
#include "runtime/health/inquest.hpp"
#include "runtime/log.hpp"

namespace tutti::health {
namespace {

using Departure = Standing::Departure;
using std::chrono::milliseconds;

/// A process may end with _exit() after its last call, which others are still finishing.
constexpr milliseconds grace_after_a_death(300);
/// A rank that sees only the effect of a fault leaves the verdict to one that knows more.
constexpr milliseconds time_for_the_finder(300);
constexpr milliseconds time_for_a_better_cause(600);
constexpr milliseconds time_for_an_inquest(1000);
constexpr milliseconds shortest_between_inquiries(500);
constexpr milliseconds longest_between_inquiries(8000);
constexpr std::size_t most_departed = 64;

meeting::Key key_of_sentry(meeting::Key key) {
  key.job = hash_of(key.job, hash_of_text("sentry"));
  return key;
}

}  // namespace

Sentry::Sentry(const meeting::Directory& directory, std::shared_ptr<Vitals> vitals, Orders orders)
    : board_(*directory.board),
      key_(key_of_sentry(directory.key)),
      vitals_(std::move(vitals)),
      orders_(std::move(orders)),
      caller_(board_, key_, directory.contacts, orders_.rank),
      attendance_(caller_, orders_.rank, static_cast<int>(directory.contacts.size()), orders_.silence,
                  {.answered = [this](Reports reports) { hear_of(std::move(reports)); },
                   .died =
                       [this](int rank) {
                         const Verdict death{ncclRemoteError, rank, crew_.name(rank) + " has died"};
                         caller_.after(grace_after_a_death, [this, death] { conclude(death); });
                       },
                   .fell_silent =
                       [this](int rank) {
                         conclude({ncclRemoteError, rank,
                                   fmt::format("{} cannot be reached from {}: no answer for {} s (TUTTI_PEER_TIMEOUT)",
                                               crew_.name(rank), crew_.name(orders_.rank), orders_.silence.count())});
                       }}) {}

void Sentry::begin(Crew crew, meeting::Task then) {
  crew_ = std::move(crew);
  endpoint_ = offer_records(board_, crew_.communicator, [this](const auto& give) {
    caller_.canvass(last_words, {}, [this, give](const Reports& reports) {
      std::string records;
      for (const Report& report : reports) records += flight_record(crew_, report);
      give(records);
    });
  });
  attendance_.begin(std::move(then));
  on_tick();
}

void Sentry::leave(Departure departure) {
  if (std::exchange(has_left_, true)) return;
  if (vitals_->cut_short() != 0) departure = Departure::cut_short;
  answer_attendants(departure);
  if (departure == Departure::cut_short && vitals_->was_aborted() && !verdict_) {
    verdict_ = verdict_on_abort(crew_, own_report({}));
    report_failure();
  }
  for (const auto& visit : std::exchange(canvassers_, {})) visit->answer(meeting::nobody_there());
  attendance_.end();
  caller_.hang_up();
  next_tick_ = endpoint_ = nullptr;
  wait_.reset(0);
  board_.close(key_);
}

Report Sentry::own_report(const Question& question) const {
  const CallLog& calls = vitals_->calls;
  Report report{{.collectives = calls.collectives().size(),
                 .transfers = calls.transfers().size(),
                 .waited_milliseconds = wait_.waited().count(),
                 .rank = orders_.rank,
                 .attendant = attendant_,
                 .has_warned = warned_of_ == wait_.mark()},
                calls.collectives().before(question.end, question.collectives),
                calls.transfers().before(Question::latest, question.transfers),
                calls.traffic(),
                verdict_};
  const std::uint32_t cut_short = vitals_->cut_short();
  if (const std::optional<Entry> call = calls.find(cut_short != 0 ? cut_short : wait_.mark())) {
    report.state = Standing::State::waiting;
    report.waiting_in = *call;
  }
  if (vitals_->was_aborted()) report.departure = cut_short != 0 ? Departure::cut_short : Departure::finished;
  return report;
}

std::string Sentry::write_record(std::string path) const {
  if (path.empty()) path = orders_.folder.path_for(crew_, orders_.rank);
  replace_file(path, flight_record(crew_, own_report(whole_record)));
  return path;
}

void Sentry::serve(const meeting::Request& request, meeting::Message body,
                   const std::shared_ptr<meeting::Visit>& visit) {
  if (request.purpose == meeting::Purpose::canvass) return answer_canvass(body, visit);
  if (request.purpose == meeting::Purpose::ask) {
    const auto question = meeting::Reader(body).take<Question>();
    return visit->answer(reply_of({own_report(question).narrowed_to(question)}));
  }
  attendants_.push_back(visit);
  attendant_ = request.from;
  if (has_pronounced_) answer_attendants(Departure::none);
}

void Sentry::answer_attendants(Departure departure) {
  Reports reports = {own_report(last_words)};
  if (departure != Departure::none) {
    reports.front().departure = departure;
    reports.front().state = Standing::State::gone;
    reports.insert(reports.end(), departed_.begin(), departed_.end());
  }
  const meeting::SharedMessage reply = reply_of(reports);
  for (const auto& visit : std::exchange(attendants_, {})) visit->answer(reply);
}

void Sentry::answer_canvass(const meeting::Message& body, const std::shared_ptr<meeting::Visit>& visit) {
  meeting::Reader reader(body);
  const auto question = reader.take<Question>();
  const std::optional<Verdict> verdict = take_verdict(reader);
  if (question.topic == Question::Topic::difference) others_investigate_until_ = Clock::now() + time_for_an_inquest;
  // Of the ranks that wait in one collective, the lowest asks for all.
  if (question.topic == Question::Topic::wait && question.peer < orders_.rank &&
      Entry{.index = question.end - 1}.mark() == wait_.mark()) {
    next_inquiry_ = wait_.waited() + 2 * time_between_inquiries();
  }
  if (verdict) {
    ++spreading_;
    adopt(*verdict);
  }
  canvassers_.insert(visit);
  caller_.canvass_below(body, [this, question, visit, spreads = verdict.has_value()](Reports reports) {
    reports.push_back(own_report(question).narrowed_to(question));
    for (const Report& report : departed_) reports.push_back(report.narrowed_to(question));
    visit->answer(reply_of(reports));
    canvassers_.erase(visit);
    if (spreads && --spreading_ == 0) pronounce();
  });
}

void Sentry::on_tick() {
  // All of a process's sentries wake together.
  const auto since_the_last = std::chrono::floor<milliseconds>(Clock::now().time_since_epoch()) % tick;
  next_tick_ = board_.after(tick - since_the_last, [this] { on_tick(); });
  if (has_pronounced_) return wait_.reset(0);
  if (wait_.observe(vitals_->take_waiting_mark())) next_inquiry_ = time_between_inquiries();
  examine_symptoms();
  if (may_investigate()) compare_with_next();
  if (may_investigate()) inquire_about_the_wait();
}

bool Sentry::may_investigate() const {
  return !has_left_ && !verdict_ && !is_investigating_ && !vitals_->was_aborted() &&
         Clock::now() >= others_investigate_until_;
}

void Sentry::examine_symptoms() {
  if (!may_investigate()) return;
  const kernels::Disagreement found = vitals_->disagreement();
  const std::optional<int> lost = orders_.lost_peer();
  if (found.code == 0 && !lost) return;
  first_symptom_ = first_symptom_.value_or(Clock::now());
  const auto age = Clock::now() - *first_symptom_;
  const auto finder = static_cast<int>(found.rank());
  if (found.code != 0 && found.peer() != kernels::Disagreement::nobody) {
    if (finder == orders_.rank || age >= time_for_the_finder) investigate(finder, static_cast<int>(found.peer()), true);
  } else if (age >= time_for_a_better_cause && lost) {
    conclude({ncclRemoteError, *lost,
              fmt::format("{} cannot be reached: rank {} has lost its connection for data", crew_.name(*lost),
                          orders_.rank)});
  } else if (age >= time_for_a_better_cause) {
    conclude({ncclRemoteError, finder, crew_.name(finder) + " was aborted in the middle of a call"});
  }
}

void Sentry::compare_with_next() {
  const std::uint64_t made = vitals_->calls.collectives().size();
  if (std::exchange(compared_with_departed_, made) != made &&
      std::ranges::any_of(departed_, [this](const Report& report) { return notices_a_difference(report); })) {
    return;
  }
  if (made == agreed_ || attendance_.next() == nobody || Clock::now() < next_comparison_) return;
  next_comparison_ = Clock::time_point::max();
  caller_.ask(attendance_.next(), {.end = made, .collectives = 1}, [this, made](const Reports& reports) {
    const Report& next = reports.front();
    next_comparison_ =
        Clock::now() + (next.state == Standing::State::silent ? pause_for_a_silent_rank : milliseconds());
    if (!notices_a_difference(next) && next.collective(made - 1) != nullptr && next.rank == attendance_.next())
      agreed_ = made;
  });
}

bool Sentry::notices_a_difference(const Report& other) {
  const EntryRing& own = vitals_->calls.collectives();
  const std::uint64_t end = other.latest_collectives.empty() ? 0 : other.latest_collectives.back().index + 1;
  const std::vector<Entry> mine = own.before(end, 1);
  const Entry* theirs = mine.empty() ? nullptr : other.collective(mine.front().index);
  if (theirs == nullptr || !histories_differ(mine.front(), *theirs)) return false;
  investigate(orders_.rank, other.rank, false);
  return true;
}

void Sentry::investigate(int a, int b, bool kernels_say_so) {
  if (!may_investigate()) return;
  is_investigating_ = true;
  hold_inquest(caller_, crew_, a, b, [this, a, b, kernels_say_so](const std::optional<Verdict>& verdict) {
    is_investigating_ = false;
    if (verdict || kernels_say_so) conclude(verdict.value_or(verdict_without_evidence(crew_, a, b)));
  });
}

/// In a large job, ranks that each wait for other peers ask in turn.
milliseconds Sentry::time_between_inquiries() const {
  const std::optional<Entry> call = vitals_->calls.find(wait_.mark());
  const bool asks_alone = call && !call->is_collective();
  const milliseconds stagger(asks_alone ? 10 * (crew_.size() + orders_.rank) : std::min(orders_.rank, 1000));
  return std::clamp(wait_.waited() / 4, shortest_between_inquiries, longest_between_inquiries) + stagger;
}

void Sentry::inquire_about_the_wait() {
  const std::uint32_t mark = wait_.mark();
  const std::optional<Entry> call = vitals_->calls.find(mark);
  if (!call || is_inquiring_ || wait_.waited() < next_inquiry_) return;
  next_inquiry_ = wait_.waited() + time_between_inquiries();
  if (wait_.waited() < orders_.slow_warning)
    next_inquiry_ = std::min<milliseconds>(next_inquiry_, orders_.slow_warning);
  is_inquiring_ = true;
  const Question question{.end = call->is_collective() ? call->index + 1 : vitals_->calls.collectives().size(),
                          .collectives = 1,
                          .peer = orders_.rank,
                          .topic = call->is_collective() ? Question::Topic::wait : Question::Topic::none};
  caller_.canvass(question, {}, [this, mark](const Reports& reports) {
    is_inquiring_ = false;
    if (wait_.still_waits_in(mark) && may_investigate()) judge_the_wait(reports);
  });
}

void Sentry::judge_the_wait(const Reports& reports) {
  const Report own = own_report({.transfers = EntryRing::capacity});
  bool is_told_by_another = false;
  for (const Report& report : reports) {
    if (report.verdict) return adopt(*report.verdict);
    if (notices_a_difference(report)) return;
    const bool waits_alike = own.waiting_in.is_collective() && report.is_in(own.waiting_in);
    is_told_by_another = is_told_by_another || (waits_alike && (report.has_warned || report.rank < own.rank));
  }
  const Wait wait{crew_, own, reports};
  if (const std::optional<Verdict> verdict = verdict_on_absence(wait)) return conclude(*verdict);
  if (own.has_warned || is_told_by_another || orders_.slow_warning.count() == 0 ||
      wait_.waited() < orders_.slow_warning)
    return;
  warned_of_ = wait_.mark();
  warn(explanation_of(wait));
}

void Sentry::hear_of(Reports departures) {
  agreed_ = compared_with_departed_ = 0;
  for (Report& report : departures) {
    if (report.verdict) return adopt(*report.verdict);
    if (report.departure == Departure::cut_short) return conclude(verdict_on_abort(crew_, report));
    departed_.push_front(std::move(report));
  }
  departed_.resize(std::min(departed_.size(), most_departed));
}

void Sentry::conclude(const Verdict& verdict) {
  if (verdict_) return;
  ++spreading_;
  adopt(verdict);
  caller_.canvass({}, verdict, [this](const Reports& /*reports*/) {
    if (--spreading_ == 0) pronounce();
  });
}

void Sentry::adopt(const Verdict& verdict) {
  if (!verdict_) verdict_ = verdict;
  if (spreading_ == 0) pronounce();
}

void Sentry::pronounce() {
  if (!verdict_ || std::exchange(has_pronounced_, true)) return;
  answer_attendants(Departure::none);
  if (!vitals_->was_aborted()) warn_once(verdict_->text);  // Or a program that never asks would go on in silence.
  report_failure();
  vitals_->end(*verdict_);
}

void Sentry::report_failure() const {
  if (vitals_->was_aborted() && vitals_->cut_short() == 0) return;
  try {
    log_error(fmt::format("rank {} has written its flight record to {}", orders_.rank, write_record({})));
  } catch (const std::exception& error) {
    log_error(fmt::format("rank {} cannot write its flight record: {}", orders_.rank, error.what()));
  }
}

}  // namespace tutti::health
