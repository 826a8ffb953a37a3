#include "validation/doctor/live.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <list>
#include <thread>

#include "runtime/descriptor.hpp"
#include "validation/doctor/tests/fixture.hpp"

namespace tutti::doctor {
namespace {

using namespace std::chrono_literals;

/// Stands for a job's process. Without an answer it stands for a stopped one.
class MockProcess {
 public:
  explicit MockProcess(int number, const std::optional<std::string>& answer = {})
      : listener_(socket(AF_UNIX, SOCK_STREAM, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    const std::size_t length =
        fmt::format("tutti-doctor.{}.{}.{:016x}", geteuid(), getpid(), number).copy(address.sun_path + 1, 100);
    EXPECT_EQ(
        bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + 1 + length), 0);
    EXPECT_EQ(listen(listener_.get(), 1), 0);
    if (answer) server_ = std::thread([this, answer] { serve(*answer); });
  }
  ~MockProcess() { question(); }

  const std::string& question() {
    shutdown(listener_.get(), SHUT_RDWR);
    if (server_.joinable()) server_.join();
    return question_;
  }

 private:
  void serve(const std::string& answer) {
    const Descriptor client(accept(listener_.get(), nullptr, nullptr));
    for (char letter = 0; letter != '\n' && recv(client.get(), &letter, 1, 0) == 1;) question_ += letter;
    send(client.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
  }

  Descriptor listener_;
  std::string question_;
  std::thread server_;
};

TEST(Live, AsksEachProcessOnlyForWhatIsNew) {
  const std::string records = flight_record(1, 0, after_calls(3)) + flight_record(2, 1, after_calls(3));
  MockProcess first(1, records);
  MockProcess second(2, flight_record(3, 0, after_calls(3)));
  const LiveAnswers answers = ask_live_jobs({{getpid()}, 60s});
  EXPECT_EQ(first.question(), "\n");
  EXPECT_EQ(second.question(), "0000000000000001 0000000000000002\n");
  EXPECT_EQ(answers.evidence.communicators.size(), 3);
  EXPECT_THAT(answers.records, testing::StartsWith(records));
  EXPECT_THAT(answers.evidence.gaps, testing::IsEmpty());
}

TEST(Live, WaitsOnceForManyStoppedProcesses) {
  std::list<MockProcess> processes;
  for (int number = 0; number < 40; ++number) processes.emplace_back(number);
  processes.emplace_back(40, flight_record(1, 0, after_calls(3)));
  const auto start = std::chrono::steady_clock::now();
  const LiveAnswers answers = ask_live_jobs({{getpid()}, 600ms});
  EXPECT_LT(std::chrono::steady_clock::now() - start, 8s);
  EXPECT_EQ(answers.evidence.communicators.size(), 1);
  EXPECT_THAT(answers.evidence.gaps.at(0), testing::HasSubstr(fmt::format("No answer came from pid {}", getpid())));
}

TEST(Live, GoesOnAfterAnAnswerThatIsCutShort) {
  const MockProcess dying(1, flight_record(1, 0, after_calls(3)).substr(0, 60));
  const MockProcess sound(2, flight_record(2, 0, after_calls(3)));
  const LiveAnswers answers = ask_live_jobs({{getpid()}, 60s});
  EXPECT_THAT(answers.evidence.gaps.at(0), testing::HasSubstr("is left out: record 1: not valid JSON"));
  EXPECT_EQ(answers.records, flight_record(2, 0, after_calls(3)));
}

TEST(Live, LeavesOtherProcessesAlone) {
  MockProcess process(1, "");
  ask_live_jobs({{INT32_MAX}});
  EXPECT_EQ(process.question(), "");
}

}  // namespace
}  // namespace tutti::doctor
