// A communicator's part in dispatch and combine.
#include "models/hash.hpp"
#include "runtime/communicator.hpp"
#include "runtime/tokens/exchange.hpp"

namespace tutti {
namespace {

kernels::TokenLaunch with_buffers_of(const TokenRequest& call, kernels::TokenLaunch launch) {
  launch.tokens = call.tokens;
  launch.stage_from = static_cast<const std::byte*>(call.rows);
  kernels::Bundle& from = launch.own.from;  // Of which a kernel writes only the answers.
  from.rows = const_cast<std::byte*>(launch.stage_from);
  from.scales = const_cast<float*>(call.scales);
  from.experts = const_cast<int*>(call.experts);
  from.weights = const_cast<float*>(call.weights);
  from.answers = static_cast<std::byte*>(call.output);
  return launch;
}

class RaisedFlag {
 public:
  explicit RaisedFlag(std::atomic<bool>& flag) : flag_(flag) { flag_ = true; }
  RaisedFlag(const RaisedFlag&) = delete;
  RaisedFlag& operator=(const RaisedFlag&) = delete;
  ~RaisedFlag() { flag_ = false; }

 private:
  std::atomic<bool>& flag_;
};

}  // namespace

MoeExchange& Communicator::add_token_exchange(const TokenTerms& terms) {
  const std::lock_guard lock(calling_);
  const RaisedFlag meeting(is_meeting_);
  check_health();
  return *token_exchanges_.emplace_back(std::make_unique<MoeExchange>(
      terms, token_exchanges_made_++, *bootstrap_, *backend_, roster_, transports_, layout_.most_blocks));
}

// Freeing waits for the whole GPU, so no rank does it while another may be launching.
void Communicator::remove_token_exchange(const MoeExchange& exchange) {
  const std::lock_guard lock(calling_);
  const RaisedFlag meeting(is_meeting_);
  const auto meet = [this] {
    try {
      if (!health_.is_over()) bootstrap_->barrier();
    } catch (const RuntimeError&) {  // A rank that is gone launches nothing.
    }
  };
  backend_->drain();
  meet();
  std::erase_if(token_exchanges_, [&](const auto& kept) { return kept.get() == &exchange; });
  meet();
}

void Communicator::run(const MoeExchange& exchange, const TokenRequest& call) {
  using kernels::TokenStep;
  const std::lock_guard lock(calling_);
  const TokenWiring& wiring = exchange.wiring();
  const kernels::TokenLaunch at_source = with_buffers_of(call, wiring.at_source);
  const bool dispatches = call.phase == TokenPhase::dispatch;

  const Bytes most_bytes =
      Bytes{at_source.sizes.capacity} * (dispatches ? at_source.sizes.row_bytes : at_source.sizes.answer_bytes);
  const Call recorded{.collective = Collective::all_to_all, .type = DataType::u8, .count = most_bytes};
  const auto way = static_cast<std::uint32_t>(hash_of(exchange.number(), call.phase));
  const auto kind = dispatches ? health::Entry::Tokens::dispatch : health::Entry::Tokens::combine;
  const std::uint32_t mark = health::Entry{.index = health_.calls().add(recorded, way, kind)}.mark();
  check_health();

  const auto take = [&](TokenStep step, kernels::TokenLaunch launch) {
    launch.step = step;
    launch.site.call = mark;
    backend_->launch(launch, exchange.blocks(), call.stream);
    if (health_.has_cut_a_call_short()) check_health();
  };
  const auto ship = [&](Shipment shipment) {
    for (Transfer& transfer : shipment.transfers) transfer.stream = call.stream;
    launch_parcels(shipment.transfers, mark, shipment.trim);
  };
  const bool leaves_the_domain = exchange.schedule().layout().domains() > 1;
  if (dispatches) {
    take(TokenStep::spread, at_source);
    if (leaves_the_domain) {
      ship(wiring.tallies);
      ship(wiring.tokens);
      take(TokenStep::spread, wiring.at_relay);
    }
  } else {
    if (at_source.stage_from != at_source.stage_to) take(TokenStep::stage, at_source);
    if (leaves_the_domain) {
      take(TokenStep::collect, wiring.at_relay);
      ship(wiring.answers);
    }
    take(TokenStep::collect, at_source);
  }
  if (backend_->is_capturing()) health_.calls().mark_as_captured(true, 1);
  if (launch_blocks()) check_token_fault(*transports_.inbox().status());
}

}  // namespace tutti
