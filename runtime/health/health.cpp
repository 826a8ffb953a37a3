#include "runtime/health/health.hpp"

#include <unistd.h>

#include <future>

#include "runtime/bootstrap/own_descriptor.hpp"
#include "runtime/environment.hpp"
#include "runtime/health/sentry.hpp"

namespace tutti {
namespace {

constexpr std::chrono::milliseconds time_to_be_attended(1000);
constexpr std::chrono::milliseconds time_for_a_verdict(2000);
constexpr int many_communicators = 64;  // Each holds two connections, and the switchboard twice.

std::chrono::seconds seconds_in(const char* variable, int least, int usual) {
  constexpr int most = 60'000;  // TCP's keepalive takes no more.
  return std::chrono::seconds(environment_count(variable, least, most).value_or(usual));
}

}  // namespace

Health::Health(Bootstrap& bootstrap, kernels::Status* status, int device, std::function<std::optional<int>()> lost_peer)
    : vitals_(std::make_shared<health::Vitals>(bootstrap.ranks(), status)) {
  const meeting::Directory directory = bootstrap.directory();
  board_ = directory.board;
  if (board_.use_count() > many_communicators) meeting::raise_the_limit_on_files();
  sentry_ = std::make_shared<health::Sentry>(
      directory, vitals_,
      health::Sentry::Orders{
          bootstrap.rank(), peer_timeout(), seconds_in("TUTTI_SLOW_WARNING", 0, 30), {}, std::move(lost_peer)});
  board_->post([sentry = sentry_] { sentry->open(); });
  try {
    health::Whereabouts own{.pid = getpid(), .device = device};
    host_name().copy(own.host.data(), own.host.size() - 1);
    crew_ = {bootstrap.job_id(), bootstrap.all_gather(own)};
    const auto attended = std::make_shared<std::promise<void>>();
    const std::future<void> future = attended->get_future();
    board_->post(
        [sentry = sentry_, crew = crew_, attended] { sentry->begin(crew, [attended] { attended->set_value(); }); });
    future.wait_for(time_to_be_attended);
  } catch (const std::exception&) {
    leave();
    throw;
  }
}

bool Health::on_switchboard(const std::function<void()>& task) const {
  const auto job = std::make_shared<std::packaged_task<void()>>(task);
  std::future<void> done = job->get_future();
  board_->post([job] { (*job)(); });
  while (board_->is_running()) {
    if (done.wait_for(health::tick) != std::future_status::ready) continue;
    done.get();
    return true;
  }
  return false;
}

void Health::raise() const {
  if (!is_over()) board_->post([sentry = sentry_] { sentry->examine_symptoms(); });
  std::optional<health::Verdict> cause = vitals_->await_end(time_for_a_verdict);
  if (!cause) {
    cause = {ncclInvalidUsage, health::nobody,
             fmt::format("rank {} has given up on a call, and the ranks could not find out why",
                         vitals_->disagreement().rank())};
    vitals_->end(*cause);
  }
  throw RuntimeError(cause->result, "{}", cause->text);
}

void Health::leave() {
  on_switchboard([sentry = sentry_] { sentry->leave(health::Standing::Departure::finished); });
}

std::string Health::write_flight_record(const std::string& path) {
  const auto written = std::make_shared<std::string>();
  if (!on_switchboard([sentry = sentry_, path, written] { *written = sentry->write_record(path); }))
    throw RuntimeError(ncclInvalidUsage, "a communicator cannot be used after fork or exit");
  return *written;
}

bool Health::is_any_kernel_stuck() {
  return health::WaitClock::is_any_running();
}

std::chrono::seconds Health::peer_timeout() {
  return seconds_in("TUTTI_PEER_TIMEOUT", 1, 30);
}

}  // namespace tutti
