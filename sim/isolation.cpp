#include "sim/isolation.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <string>
#include <system_error>
#include <thread>

#include "models/error.hpp"

namespace tutti {
namespace {

enum ExitStatus : std::uint8_t { sent_numbers, sent_input_error = 70, sent_other_error };

[[noreturn]] void reply_and_exit(int pipe, std::string_view bytes, ExitStatus status) {
  std::FILE* stream = fdopen(pipe, "w");
  const bool sent = stream != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size();
  _exit(sent && std::fclose(stream) == 0 ? status : sent_other_error);
}

[[noreturn]] void work_and_exit(int pipe, const std::function<Numbers()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    const Numbers numbers = work();
    reply_and_exit(pipe, {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)},
                   sent_numbers);
  } catch (const InputError& error) {
    reply_and_exit(pipe, error.what(), sent_input_error);
  } catch (const std::exception& error) {
    reply_and_exit(pipe, error.what(), sent_other_error);
  }
}

class Child {
 public:
  Child(std::size_t index, const std::function<Numbers()>& work) : index_(index) {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    std::fflush(nullptr);  // Or the child would print what is still buffered, too.
    pid_ = fork();
    if (pid_ == 0) work_and_exit(ends[1], work);
    const int error = errno;
    close(ends[1]);
    pipe_ = ends[0];
    if (pid_ < 0) {
      close(pipe_);
      throw std::system_error(error, std::generic_category(), "fork");
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    close(pipe_);
    if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] int pipe() const { return pipe_; }

  Numbers collect() {
    std::string bytes;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = read(pipe_, buffer.data(), buffer.size())) > 0;)
      bytes.append(buffer.data(), count);
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    if (WIFSIGNALED(status))
      throw std::runtime_error(fmt::format("a simulation died: {}", strsignal(WTERMSIG(status))));
    if (WEXITSTATUS(status) == sent_input_error) throw InputError("{}", bytes);
    if (WEXITSTATUS(status) != sent_numbers) throw std::runtime_error("a simulation failed: " + bytes);
    Numbers numbers(bytes.size() / sizeof(double));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(numbers.data()));
    return numbers;
  }

 private:
  std::size_t index_;
  pid_t pid_ = 0;
  int pipe_ = -1;
};

std::list<Child>::iterator first_to_answer(std::list<Child>& children) {
  std::vector<pollfd> pipes;
  for (const Child& child : children) pipes.push_back({child.pipe(), POLLIN, 0});
  while (poll(pipes.data(), pipes.size(), -1) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "poll");
  }
  auto child = children.begin();
  for (auto pipe = pipes.begin(); pipe->revents == 0; ++pipe) ++child;
  return child;
}

}  // namespace

std::vector<Numbers> run_isolated(std::span<const std::function<Numbers()>> work, const Progress& progress) {
  const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  std::vector<Numbers> results(work.size());
  std::list<Child> children;
  for (std::size_t started = 0, done = 0; done < work.size(); ++done) {
    for (; started < work.size() && children.size() < cores; ++started) children.emplace_back(started, work[started]);
    const auto child = first_to_answer(children);
    results[child->index()] = child->collect();
    children.erase(child);
    if (progress) progress("simulations", done + 1, work.size());
  }
  return results;
}

}  // namespace tutti
