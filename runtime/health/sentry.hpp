#pragma once

#include <deque>
#include <set>

#include "runtime/health/attendance.hpp"
#include "runtime/health/flight_record.hpp"
#include "runtime/health/vitals.hpp"
#include "runtime/health/wait_clock.hpp"

namespace tutti::health {

/// Watches over one rank of one communicator from the switchboard's thread, and so costs its calls nothing.
///
/// It compares the rank's calls with those of the next rank, attends that rank, and canvasses all ranks when a kernel
/// waits for long. Whatever it finds becomes a verdict, which it brings to every rank.
class Sentry final : public meeting::Desk, public std::enable_shared_from_this<Sentry> {
 public:
  struct Orders {
    int rank;
    std::chrono::seconds silence;       ///< After which a machine counts as lost.
    std::chrono::seconds slow_warning;  ///< 0 for never.
    FlightFolder folder;
    std::function<std::optional<int>()> lost_peer;  ///< Of the data's own connections.
  };

  Sentry(const meeting::Directory& directory, std::shared_ptr<Vitals> vitals, Orders orders);

  void open() { board_.open(key_, shared_from_this()); }
  /// Once all ranks have opened theirs. `then` runs when the next rank's death would be noticed.
  void begin(Crew crew, meeting::Task then);
  /// Without waiting for the next tick.
  void examine_symptoms();
  /// To the default place if `path` is empty. Returns the path.
  std::string write_record(std::string path) const;
  /// From then on it touches nothing of the rank's.
  void leave(Standing::Departure departure);

  void serve(const meeting::Request& request, meeting::Message body,
             const std::shared_ptr<meeting::Visit>& visit) override;
  void say_farewell() override { leave(Standing::Departure::exited); }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Report own_report(const Question& question) const;
  void answer_canvass(const meeting::Message& body, const std::shared_ptr<meeting::Visit>& visit);
  void answer_attendants(Standing::Departure departure);

  void on_tick();
  [[nodiscard]] bool may_investigate() const;
  void compare_with_next();
  bool notices_a_difference(const Report& other);
  void investigate(int a, int b, bool kernels_say_so);
  void inquire_about_the_wait();
  void judge_the_wait(const Reports& reports);
  [[nodiscard]] std::chrono::milliseconds time_between_inquiries() const;
  void hear_of(Reports departures);

  void conclude(const Verdict& verdict);
  void adopt(const Verdict& verdict);
  void pronounce();
  void report_failure() const;

  meeting::Switchboard& board_;
  meeting::Key key_;
  std::shared_ptr<Vitals> vitals_;
  Orders orders_;
  Crew crew_;
  Caller caller_;
  Attendance attendance_;
  meeting::Pending next_tick_;
  meeting::Pending endpoint_;
  bool has_left_ = false;

  std::vector<std::shared_ptr<meeting::Visit>> attendants_;
  int attendant_ = nobody;
  std::set<std::shared_ptr<meeting::Visit>> canvassers_;
  std::deque<Report> departed_;

  std::uint64_t agreed_ = 0;  // So many collectives are known to equal the next rank's.
  Clock::time_point next_comparison_;
  std::uint64_t compared_with_departed_ = 0;
  std::optional<Clock::time_point> first_symptom_;
  bool is_investigating_ = false;
  Clock::time_point others_investigate_until_;

  WaitClock wait_;
  std::chrono::milliseconds next_inquiry_{};
  bool is_inquiring_ = false;
  std::uint32_t warned_of_ = 0;

  std::optional<Verdict> verdict_;
  int spreading_ = 0;  // The rank may leave once it knows, so it learns last.
  bool has_pronounced_ = false;
};

}  // namespace tutti::health
