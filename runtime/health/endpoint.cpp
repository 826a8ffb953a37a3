#include "runtime/health/endpoint.hpp"

#include <list>
#include <set>

#include "runtime/bootstrap/connection.hpp"
#include "runtime/descriptor.hpp"
#include "runtime/log.hpp"

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read_until.hpp>

namespace tutti::health {
namespace {

namespace asio = boost::asio;
using Local = asio::local::stream_protocol;

constexpr std::size_t longest_request = 1 << 20;
constexpr std::chrono::seconds time_for_a_client(10);
constexpr std::chrono::milliseconds pause_after_a_failure(100);

struct Client {
  explicit Client(Local::socket accepted) : socket(std::move(accepted)) {}

  Local::socket socket;
  meeting::OwnDescriptor own{socket.native_handle()};
  meeting::Pending patience;
  std::string request;
  std::string records;
  int awaited = 1;
};

void count_an_answer(const std::shared_ptr<Client>& client) {
  if (--client->awaited > 0) return;
  asio::async_write(client->socket, asio::buffer(client->records), [client](meeting::error_code, std::size_t) {});
}

/// Its name is abstract, so a killed job leaves no file.
class Endpoint : public std::enable_shared_from_this<Endpoint> {
 public:
  explicit Endpoint(asio::io_context& io)
      : io_(io),
        acceptor_(io, Local::endpoint('\0' + fmt::format("tutti-doctor.{}.{}.{:016x}", geteuid(), getpid(),
                                                         meeting::random_word()))) {}

  std::list<std::pair<std::uint64_t, RecordSource>> sources;

  void accept_next() {
    acceptor_.async_accept([weak = weak_from_this()](meeting::error_code error, Local::socket socket) {
      const auto self = weak.lock();
      if (!self) return;
      if (error) {
        self->pause_ =
            meeting::start_timer(self->io_, pause_after_a_failure, [that = self.get()] { that->accept_next(); });
        return;
      }
      if (peer_is_own_user(socket.native_handle())) self->hear(std::make_shared<Client>(std::move(socket)));
      self->accept_next();
    });
  }

 private:
  void hear(const std::shared_ptr<Client>& client) {
    client->patience = meeting::start_timer(io_, time_for_a_client, [&socket = client->socket] { socket.cancel(); });
    asio::async_read_until(client->socket, asio::dynamic_buffer(client->request, longest_request), '\n',
                           [weak = weak_from_this(), client](meeting::error_code error, std::size_t) {
                             if (const auto self = weak.lock(); self && !error) self->answer(client);
                           });
  }

  /// The request lists the communicators that the client has already.
  void answer(const std::shared_ptr<Client>& client) const {
    std::set<std::uint64_t> asked;
    for (const auto& [communicator, source] : sources) {
      const bool is_known = client->request.find(fmt::format("{:016x}", communicator)) != std::string::npos;
      if (is_known || !asked.insert(communicator).second) continue;
      ++client->awaited;
      source([client](const std::string& records) {
        client->records += records;
        count_an_answer(client);
      });
    }
    count_an_answer(client);
  }

  asio::io_context& io_;
  Local::acceptor acceptor_;
  meeting::OwnDescriptor own_{acceptor_.native_handle()};
  meeting::Pending pause_;
};

}  // namespace

meeting::Pending offer_records(meeting::Switchboard& board, std::uint64_t communicator, RecordSource source) {
  thread_local std::weak_ptr<Endpoint> of_this_board;
  std::shared_ptr<Endpoint> endpoint = of_this_board.lock();
  try {
    if (!endpoint) {
      of_this_board = endpoint = std::make_shared<Endpoint>(board.context());
      endpoint->accept_next();
    }
  } catch (const boost::system::system_error& error) {  // The job can run without it.
    log_error(fmt::format("`tutti doctor --live` cannot see this process: {}", error.what()));
    return nullptr;
  }
  const auto place = endpoint->sources.emplace(endpoint->sources.end(), communicator, std::move(source));
  return {endpoint.get(), [endpoint, place](void* /*same*/) { endpoint->sources.erase(place); }};
}

}  // namespace tutti::health
