#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "runtime/error.hpp"

// What travels between the processes of a job. All of them have one byte order.
namespace tutti::meeting {

using Message = std::vector<std::byte>;
using SharedMessage = std::shared_ptr<const Message>;

inline std::uint64_t random_word() {
  std::random_device entropy("/dev/urandom");
  return std::uniform_int_distribution<std::uint64_t>(1)(entropy);
}

struct Door {
  std::array<unsigned char, 16> ip{};  ///< IPv6, or IPv4 mapped into it.
  std::uint16_t port = 0;              ///< 0 where there is no door.
};

/// Where a process listens. A caller says `knock` and hears `welcome` before it says more, so that the job's secret
/// does not go to a stranger who has the same address on another network.
struct Address {
  std::uint64_t knock = 0;
  std::uint64_t welcome = 0;
  std::array<Door, 4> doors{};
};

/// Names one rank or rendezvous among those of a process.
struct Key {
  std::array<std::uint64_t, 2> secret{};
  std::uint64_t job = 0;
  std::uint64_t extension = 0;  ///< 0 for the rendezvous.

  bool operator<(const Key& other) const {
    return std::tie(job, extension, secret) < std::tie(other.job, other.extension, other.secret);
  }
};

struct Contact {
  Address address;
  std::uint64_t extension = 0;
};

/// The contents of a ncclUniqueId.
struct Invitation {
  static constexpr std::uint64_t this_version = 0x0300'6974'7475'7401;  // Changes whenever the messages do.

  std::uint64_t version = this_version;
  Key key;
  Address address;
};
static_assert(sizeof(Invitation) == sizeof(ncclUniqueId));

enum class Purpose : std::uint32_t {
  check_in,    ///< With a CheckIn. Answered with the contacts of the caller's neighbours.
  contribute,  ///< With the records of the caller's subtree. Answered with those of all ranks.
  watch,       ///< Answered only with a failure.
  attend,      ///< Answered when the callee leaves, or has a verdict on its communicator.
  ask,         ///< With a question. Answered with the callee's report.
  canvass      ///< Likewise, and with those of the ranks below it.
};

/// The start of every request.
struct Request {
  Key to;
  std::uint64_t parent_job = 0;  ///< Holds a request for a subgroup that its process has yet to enter.
  Purpose purpose = Purpose::watch;
  std::int32_t from = 0;
};

struct CheckIn {
  Contact contact;
  std::int32_t ranks = 0;
  std::int32_t ids = 0;
  std::int32_t id = 0;  ///< Which of them this rendezvous has.
  std::int32_t timeout_seconds = 0;
};

inline void append(Message& message, std::span<const std::byte> bytes) {
  message.resize(message.size() + bytes.size());
  std::ranges::copy(bytes, std::span(message).last(bytes.size()).begin());
}

template <class... Values>
Message packed(const Values&... values) {
  static_assert((std::has_unique_object_representations_v<Values> && ...), "padding would leak memory's contents");
  Message message;
  (append(message, std::as_bytes(std::span(&values, 1))), ...);
  return message;
}

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::span<const std::byte> take(std::size_t size) {
    if (size > rest_.size()) throw RuntimeError(ncclInternalError, "a bootstrap message was cut short");
    const auto taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  template <class Value>
  Value take() {
    Value value;
    std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
    return value;
  }
  [[nodiscard]] std::span<const std::byte> rest() const { return rest_; }

 private:
  std::span<const std::byte> rest_;
};

inline ncclResult_t take_result(Reader& reader) {
  const auto number = reader.take<std::int32_t>();
  return number >= 0 && number < ncclNumResults ? static_cast<ncclResult_t>(number) : ncclInternalError;
}

/// A reply is a result, followed by what was asked for or by the text of the error.
inline SharedMessage reply_of(ncclResult_t result, std::span<const std::byte> body) {
  Message reply = packed(static_cast<std::int32_t>(result));
  append(reply, body);
  return std::make_shared<const Message>(std::move(reply));
}

inline SharedMessage reply_of(const RuntimeError& error) {
  return reply_of(error.result(), std::as_bytes(std::span(error.what(), std::strlen(error.what()))));
}

/// Throws the error of a reply that is one.
inline Reader body_of(const Message& reply) {
  Reader reader(reply);
  const ncclResult_t result = take_result(reader);
  if (result == ncclSuccess) return reader;
  throw RuntimeError(result, "{}",
                     std::string_view(reinterpret_cast<const char*>(reader.rest().data()), reader.rest().size()));
}

}  // namespace tutti::meeting
