#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include "runtime/error.hpp"
#include "runtime/log.hpp"
#include "runtime/network/messenger.hpp"
#include "runtime/network/ucx_library.hpp"

namespace tutti {
namespace {

constexpr unsigned message_id = 0;
constexpr std::ptrdiff_t most_rails = 4;
constexpr int most_closing_rounds = 1000;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

void check(ucs_status_t status, std::string_view action) {
  if (status != UCS_OK)
    throw RuntimeError(ncclSystemError, "UCX cannot {}: {}", action, ucx().ucs_status_string(status));
}

Owned<ucp_context_h> make_context(const NetworkDevices& devices) {
  ucp_config_t* read = nullptr;
  check(ucx().ucp_config_read(nullptr, nullptr, &read), "read its UCX_* variables");
  const Owned<ucp_config_t*> config(read, ucx().ucp_config_release);
  const auto prefer = [&](const std::string& name, const std::string& value) {
    if (user_sets_ucx(name)) return;
    const bool drops_prefix = name.starts_with("TCP_") && ucx().minor_version < 17;
    const std::string key = drops_prefix ? name.substr(name.find('_') + 1) : name;
    check(ucx().ucp_config_modify(config.get(), key.c_str(), value.c_str()), "set " + name);
  };
  const bool has_both = !devices.nics.empty() && !devices.interfaces.empty();
  const std::string names = devices.nics + (has_both ? "," : "") + devices.interfaces;
  prefer("NET_DEVICES", names);
  // Mailboxes are host memory, and their peers are on other nodes.
  for (const char* kind : {"ACC_DEVICES", "SHM_DEVICES", "SELF_DEVICES"}) prefer(kind, "");
  prefer("MAX_RNDV_RAILS", std::to_string(std::min(std::ranges::count(devices.nics, ',') + 1, most_rails)));
  // UCX warns of settings that no transport takes, and the user's choice may leave TCP out.
  if (!devices.interfaces.empty() && !user_sets_ucx("TLS") && !user_sets_ucx("NET_DEVICES")) {
    prefer("TCP_CONN_NB", "y");  // A silent host must not block the thread.
    if (!user_sets_ucx("TCP_TX_SEG_SIZE") && !user_sets_ucx("TCP_RX_SEG_SIZE")) {
      for (const char* name : {"TCP_TX_SEG_SIZE", "TCP_RX_SEG_SIZE"}) prefer(name, "256K");
    }
  }

  ucp_params_t params{};
  params.field_mask = UCP_PARAM_FIELD_FEATURES;
  params.features = UCP_FEATURE_AM;
  ucp_context_h context = nullptr;
  check(ucx().ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config.get(), &context),
        fmt::format("start on '{}'", user_sets_ucx("NET_DEVICES") ? std::getenv("UCX_NET_DEVICES") : names));
  return {context, ucx().ucp_cleanup};
}

Owned<ucp_worker_h> make_worker(ucp_context_h context) {
  ucp_worker_params_t params{};
  params.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  params.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h worker = nullptr;
  check(ucx().ucp_worker_create(context, &params, &worker), "make a worker");
  return {worker, ucx().ucp_worker_destroy};
}

class UcxMessenger final : public Messenger {
 public:
  UcxMessenger(const NetworkDevices& devices, Recipient& recipient)
      : recipient_(recipient), context_(make_context(devices)), worker_(make_worker(context_.get())) {
    ucp_am_handler_param_t handler{};
    handler.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                         UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
    handler.id = message_id;
    handler.flags = UCP_AM_FLAG_WHOLE_MSG;
    handler.cb = on_message;
    handler.arg = this;
    check(ucx().ucp_worker_set_am_recv_handler(worker_.get(), &handler), "listen for messages");
  }

  ~UcxMessenger() override {
    closing_ = true;
    ucp_request_param_t at_once{};
    at_once.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    at_once.flags = UCP_EP_CLOSE_FLAG_FORCE;
    for (const auto& [peer, connection] : connections_) {
      if (connection.endpoint == nullptr) continue;
      void* request = ucx().ucp_ep_close_nbx(connection.endpoint, &at_once);
      if (UCS_PTR_IS_PTR(request)) ucx().ucp_request_free(request);
    }
    // UCX takes back what was under way as it progresses.
    for (int round = 0; round < most_closing_rounds && (progress() || spare_.size() < parcels_.size());) ++round;
    worker_.reset();
    for (const auto& [peer, connection] : connections_) {
      if (connection.memory != nullptr) ucx().ucp_mem_unmap(context_.get(), connection.memory);
    }
  }

  [[nodiscard]] std::vector<std::byte> address() const override {
    ucp_address_t* address = nullptr;
    std::size_t bytes = 0;
    check(ucx().ucp_worker_get_address(worker_.get(), &address, &bytes), "tell its address");
    const auto* first = reinterpret_cast<const std::byte*>(address);
    std::vector<std::byte> copy(first, first + bytes);
    ucx().ucp_worker_release_address(worker_.get(), address);
    return copy;
  }

  void connect(int peer, std::span<const std::byte> address, std::span<std::byte> memory) override {
    Connection& connection = connections_[peer] = {.owner = this, .peer = peer};
    connection.memory = register_memory(memory);
    ucp_ep_params_t params{};
    params.field_mask =
        UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    params.address = reinterpret_cast<const ucp_address_t*>(address.data());
    params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    params.err_handler = {on_error, &connection};
    if (const ucs_status_t status = ucx().ucp_ep_create(worker_.get(), &params, &connection.endpoint)) {
      connection.endpoint = nullptr;
      report(peer, status);
    }
  }

  void send(int peer, const Envelope& envelope, std::span<const std::byte> bytes) override {
    ucp_ep_h endpoint = connections_.at(peer).endpoint;
    if (endpoint == nullptr) return;
    Parcel& parcel = new_parcel({this, peer, envelope, bytes.size(), false});
    ucp_request_param_t params = params_for(parcel);
    params.cb.send = [](void* request, ucs_status_t status, void* sent) { on_done(request, status, 0, sent); };
    track(parcel, ucx().ucp_am_send_nbx(endpoint, message_id, &parcel.envelope, sizeof(Envelope), bytes.data(),
                                        bytes.size(), &params));
  }

  bool progress() override { return ucx().ucp_worker_progress(worker_.get()) != 0; }

 private:
  struct Connection {
    UcxMessenger* owner = nullptr;
    int peer = 0;
    ucp_ep_h endpoint = nullptr;
    ucp_mem_h memory = nullptr;
  };

  /// A message under way. UCX reads the envelope until the send completes.
  struct Parcel {
    UcxMessenger* owner;
    int peer;
    Envelope envelope;
    std::size_t bytes;
    bool incoming;
  };

  /// Without its memory hooks UCX has no cache of registrations.
  ucp_mem_h register_memory(std::span<std::byte> memory) {
    ucp_mem_map_params_t params{};
    params.field_mask =
        UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE;
    params.address = memory.data();
    params.length = memory.size();
    params.memory_type = UCS_MEMORY_TYPE_HOST;
    ucp_mem_h handle = nullptr;
    if (ucx().ucp_mem_map(context_.get(), &params, &handle) == UCS_OK) return handle;
    warn_once("UCX cannot register a mailbox with the NIC, so it registers each message. Raise `ulimit -l`.");
    return nullptr;
  }

  Parcel& new_parcel(const Parcel& contents) {
    if (spare_.empty()) return parcels_.emplace_back(contents);
    Parcel& parcel = *spare_.back();
    spare_.pop_back();
    return parcel = contents;
  }

  ucp_request_param_t params_for(Parcel& parcel) const {
    ucp_request_param_t params{};
    params.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
    params.user_data = &parcel;
    params.memory_type = UCS_MEMORY_TYPE_HOST;
    const auto connection = connections_.find(parcel.peer);
    if (parcel.bytes > 0 && connection != connections_.end() && connection->second.memory != nullptr) {
      params.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
      params.memh = connection->second.memory;
    }
    return params;
  }

  void track(Parcel& parcel, ucs_status_ptr_t request) {
    if (!UCS_PTR_IS_PTR(request)) finish(parcel, UCS_PTR_STATUS(request));
  }

  void finish(Parcel& parcel, ucs_status_t status) {
    if (status != UCS_OK) {
      report(parcel.peer, status);
    } else if (parcel.incoming) {
      recipient_.landed(parcel.envelope, parcel.bytes);
    }
    spare_.push_back(&parcel);
  }

  void report(int peer, ucs_status_t status) {
    if (closing_) return;
    log(Subsystem::net, "The connection to rank {} ended: {}", peer, ucx().ucs_status_string(status));
    recipient_.broke(peer);
  }

  void receive(const Envelope& envelope, void* data, std::size_t bytes, bool is_rendezvous) {
    std::byte* place = closing_ ? nullptr : recipient_.place_for(envelope, bytes);
    if (place == nullptr) return;
    if (is_rendezvous) {
      Parcel& parcel = new_parcel({this, envelope.from, envelope, bytes, true});
      ucp_request_param_t params = params_for(parcel);
      params.cb.recv_am = on_done;
      return track(parcel, ucx().ucp_am_recv_data_nbx(worker_.get(), data, place, bytes, &params));
    }
    if (bytes > 0) std::memcpy(place, data, bytes);
    recipient_.landed(envelope, bytes);
  }

  static ucs_status_t on_message(void* self, const void* header, std::size_t header_bytes, void* data,
                                 std::size_t bytes, const ucp_am_recv_param_t* params) {
    if (header_bytes != sizeof(Envelope)) return UCS_OK;
    Envelope envelope;
    std::memcpy(&envelope, header, sizeof(envelope));
    const bool is_rendezvous = (params->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0;
    static_cast<UcxMessenger*>(self)->receive(envelope, data, bytes, is_rendezvous);
    return UCS_OK;
  }

  static void on_done(void* request, ucs_status_t status, std::size_t /*bytes*/, void* done) {
    Parcel& parcel = *static_cast<Parcel*>(done);
    parcel.owner->finish(parcel, status);
    ucx().ucp_request_free(request);
  }

  static void on_error(void* broken, ucp_ep_h /*endpoint*/, ucs_status_t status) {
    const Connection& connection = *static_cast<Connection*>(broken);
    connection.owner->report(connection.peer, status);
  }

  Recipient& recipient_;
  std::map<int, Connection> connections_;
  std::deque<Parcel> parcels_;
  std::vector<Parcel*> spare_;
  bool closing_ = false;
  Owned<ucp_context_h> context_;
  Owned<ucp_worker_h> worker_;
};

}  // namespace

std::unique_ptr<Messenger> open_messenger(const NetworkDevices& devices, Recipient& recipient) {
  return std::make_unique<UcxMessenger>(devices, recipient);
}

}  // namespace tutti
