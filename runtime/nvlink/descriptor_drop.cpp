#include "runtime/nvlink/descriptor_drop.hpp"

#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <system_error>

#include "runtime/error.hpp"

namespace tutti {
namespace {

template <class Result>
Result checked(Result result) {
  if (result >= 0) return result;
  throw RuntimeError(ncclSystemError, "passing a file descriptor: {}", std::generic_category().message(errno));
}

Descriptor make_socket() {
  return Descriptor(checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));
}

/// `call` is bind() or connect().
template <class Call>
void use_name(Call call, const Descriptor& socket, std::uint64_t name) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const char* end = fmt::format_to(&address.sun_path[1], "tutti-{:016x}", name);
  const auto length = static_cast<socklen_t>(end - reinterpret_cast<const char*>(&address));
  checked(call(socket.get(), reinterpret_cast<const sockaddr*>(&address), length));
}

/// A secret and one descriptor. It points into itself, and has no room for a second descriptor.
struct Letter {
  std::uint64_t secret = 0;
  iovec text{&secret, sizeof secret};
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  msghdr message{nullptr, 0, &text, 1, control.data(), control.size(), 0};
};

}  // namespace

DescriptorDrop::DescriptorDrop() : socket_(make_socket()) {
  checked(getrandom(&address_, sizeof address_, 0));
  use_name(bind, socket_, address_.name);
  checked(listen(socket_.get(), SOMAXCONN));
}

void DescriptorDrop::leave(const Address& address, const Descriptor& descriptor) {
  const Descriptor connection = make_socket();
  use_name(connect, connection, address.name);
  if (!peer_is_own_user(connection.get())) throw RuntimeError(ncclSystemError, "the ranks belong to different users");
  Letter letter{address.secret};
  cmsghdr* header = CMSG_FIRSTHDR(&letter.message);
  header->cmsg_len = letter.control.size();
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  const int number = descriptor.get();
  std::memcpy(CMSG_DATA(header), &number, sizeof number);
  checked(sendmsg(connection.get(), &letter.message, MSG_NOSIGNAL));
}

Descriptor DescriptorDrop::collect() {
  while (true) {  // Until no caller is left, which fails accept4().
    const Descriptor connection(checked(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)));
    Letter letter;
    if (!peer_is_own_user(connection.get()) || recvmsg(connection.get(), &letter.message, MSG_CMSG_CLOEXEC) < 0)
      continue;
    const cmsghdr* header = CMSG_FIRSTHDR(&letter.message);
    if (header == nullptr || header->cmsg_type != SCM_RIGHTS || header->cmsg_len != letter.control.size()) continue;
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header), sizeof number);
    Descriptor descriptor(number);
    if (letter.secret == address_.secret) return descriptor;
  }
}

}  // namespace tutti
