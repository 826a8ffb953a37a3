// The calls of tutti.h for a mixture of experts.
#include "runtime/api/group.hpp"
#include "runtime/tokens/exchange.hpp"

/// The communicator owns the exchange, so that ending the one frees the other.
struct tuttiMoe {
  std::weak_ptr<tutti::Handle> handle;
  const tutti::MoeExchange* exchange = nullptr;
};

namespace tutti {
namespace {

/// Keeps the exchange alive, though another thread may abort.
struct MoeInUse {
  explicit MoeInUse(tuttiMoe_t moe) : handle(required(moe, "the tuttiMoe_t").handle.lock()) {
    if (!handle) throw RuntimeError(ncclInvalidUsage, "the communicator was destroyed or aborted");
    handle->idle();
    exchange = moe->exchange;
    if (exchange == nullptr) {
      throw RuntimeError(ncclInvalidUsage, "tuttiMoeCreate has failed, or its group has not ended");
    }
  }

  std::shared_ptr<Handle> handle;
  const MoeExchange* exchange = nullptr;
};

ncclResult_t move_tokens(tuttiMoe_t moe, const TokenRequest& call) {
  const auto accept = [&](const MoeInUse& used) -> Communicator& {
    used.exchange->check(call);
    return used.handle->working();
  };
  return guarded([&] {
    if (Group::current() == nullptr) {
      const MoeInUse used(moe);
      if (!used.handle->formed().launch_blocks() || used.handle->config().blocking) {
        accept(used).run(*used.exchange, call);
        return ncclSuccess;
      }
    }
    return grouped([&](Group& group) {
      const MoeInUse used(moe);
      group.add_job(*used.handle, [&communicator = accept(used), exchange = used.exchange, call] {
        communicator.run(*exchange, call);
      });
    });
  });
}

}  // namespace
}  // namespace tutti

using namespace tutti;

ncclResult_t tuttiMoeCreate(ncclComm_t comm, const tuttiMoeShape_t* shape, tuttiMoe_t* moe) {
  std::unique_ptr<tuttiMoe> made;
  const ncclResult_t result = grouped([&](Group& group) {
    required(moe, "the place for the tuttiMoe_t") = nullptr;
    const tuttiMoeShape_t& given = required(shape, "the shape");
    TokenTerms terms{given.experts, given.topK, given.hidden, given.maxTokens, given.type, {}};
    if (given.algorithm != nullptr) terms.algorithm = given.algorithm;
    Handle& handle = Handle::of(comm);
    made = std::make_unique<tuttiMoe>(tuttiMoe{handle.weak_from_this()});
    group.add_job(handle, [&communicator = handle.working(), terms, &exchange = made->exchange] {
      exchange = &communicator.add_token_exchange(terms);
    });
  });
  if (result == ncclSuccess || result == ncclInProgress) *moe = made.release();
  return result;
}

ncclResult_t tuttiMoeDestroy(tuttiMoe_t moe) {
  if (moe == nullptr) return ncclSuccess;
  return grouped([&](Group& group) {
    const std::shared_ptr<tuttiMoe> last(moe);
    const std::shared_ptr<Handle> handle = moe->handle.lock();
    if (!handle) return;
    group.add_job(*handle, [&communicator = handle->formed(), last] {
      if (last->exchange != nullptr) communicator.remove_token_exchange(*last->exchange);
    });
  });
}

ncclResult_t tuttiMoeGetBuffers(tuttiMoe_t moe, tuttiMoeBuffers_t* buffers) {
  return guarded([&] { required(buffers, "the place for the buffers") = MoeInUse(moe).exchange->buffers(); });
}

ncclResult_t tuttiMoeGetChoice(tuttiMoe_t moe, tuttiChoice_t* choice) {
  return guarded([&] {
    const MoeInUse used(moe);
    required(choice, "the place for the choice") = {used.exchange->schedule().algorithm().name.data(), nullptr,
                                                    static_cast<int>(used.exchange->blocks())};
  });
}

ncclResult_t tuttiMoeDispatch(tuttiMoe_t moe, const void* rows, const float* scales, const int* experts,
                              const float* weights, int tokens, cudaStream_t stream) {
  return move_tokens(moe, {TokenPhase::dispatch, tokens, rows, scales, experts, weights, nullptr, stream});
}

ncclResult_t tuttiMoeCombine(tuttiMoe_t moe, const void* answers, void* output, int tokens, cudaStream_t stream) {
  return move_tokens(
      moe, {.phase = TokenPhase::combine, .tokens = tokens, .rows = answers, .output = output, .stream = stream});
}
