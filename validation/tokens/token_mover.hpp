#pragma once

#include "runtime/tokens/carver.hpp"
#include "validation/team_communicator.hpp"

namespace tutti {

/// Dispatch and combine of a fixed number of tokens on every rank, in one library.
class TokenMover {
 public:
  /// What dispatch has left on a rank.
  struct Arrivals {
    const void* counts = nullptr;
    const void* expert_counts = nullptr;
    std::vector<kernels::Bundle> bundles = {};  ///< By source.
  };

  TokenMover() = default;
  TokenMover(const TokenMover&) = delete;
  TokenMover& operator=(const TokenMover&) = delete;
  virtual ~TokenMover() = default;

  [[nodiscard]] virtual bool can_be_captured() const = 0;
  [[nodiscard]] virtual Arrivals arrivals(int rank) const = 0;
  /// `own` has the rank's tokens, and as its answers the place for their sums.
  virtual void dispatch(int rank, const kernels::Bundle& own) = 0;
  virtual void combine(int rank, const kernels::Bundle& own) = 0;
};

/// Through tutti.h.
class OwnMover final : public TokenMover {
 public:
  OwnMover(const Team& team, const TeamCommunicator& comm, const TokenShape& shape, int tokens, const char* algorithm);
  ~OwnMover() override;

  [[nodiscard]] tuttiChoice_t choice() const;
  [[nodiscard]] bool can_be_captured() const override { return true; }
  [[nodiscard]] Arrivals arrivals(int rank) const override;
  void dispatch(int rank, const kernels::Bundle& own) override;
  void combine(int rank, const kernels::Bundle& own) override;

 private:
  const Team& team_;
  const CollectiveLibrary& library_;
  kernels::TokenSizes sizes_;
  decltype(&tuttiMoeDispatch) dispatch_ = TUTTI_FUNCTION(library_, tuttiMoeDispatch);
  decltype(&tuttiMoeCombine) combine_ = TUTTI_FUNCTION(library_, tuttiMoeCombine);
  std::vector<tuttiMoe_t> handles_;
  std::vector<tuttiMoeBuffers_t> buffers_;
};

/// The same exchange from sends and receives. Tutti's own kernel packs one message for each peer and sums the answers,
/// without waiting for any rank. What arrives is used where it lies, and a rank's own tokens are never sent.
class PackingMover final : public TokenMover {
 public:
  enum class Form : std::uint8_t {
    padded,  ///< Every message has room for all tokens.
    counted  ///< Ranks first exchange their counts, which the host reads.
  };
  /// Memory for up to `tokens`, which one mover may use at a time. It is the library's own and registered with it, so
  /// that messages need not be staged.
  class Room {
   public:
    struct Part {
      void* on_device = nullptr;
      void* registration = nullptr;
      std::uint32_t* on_host = nullptr;  ///< Counts sent to each rank, and then received from each.
    };

    Room(const Team& team, const TeamCommunicator& comm, const TokenShape& shape, int tokens);
    Room(const Room&) = delete;
    Room& operator=(const Room&) = delete;
    ~Room();

    const Part& operator[](int rank) const { return parts_[rank]; }

   private:
    const Team& team_;
    const TeamCommunicator& comm_;
    std::vector<Part> parts_;
  };

  PackingMover(const Team& team, const TeamCommunicator& comm, const TokenShape& shape, int tokens, Form form,
               const Room& room);

  [[nodiscard]] bool can_be_captured() const override { return form_ == Form::padded; }
  [[nodiscard]] Arrivals arrivals(int rank) const override;
  void dispatch(int rank, const kernels::Bundle& own) override;
  void combine(int rank, const kernels::Bundle& own) override;

 private:
  struct Seat {
    Seat() = default;
    Seat(Carver& carver, const kernels::TokenSizes& sizes, int rank, int ranks);

    std::vector<kernels::Bundle> sent;
    std::vector<kernels::Bundle> received;
    std::uint32_t* counts = nullptr;  ///< As in Room::Part.
    kernels::TokenLaunch launch{};
  };
  using Message = std::span<std::byte>;

  void run_kernel(int rank, kernels::TokenStep step, const kernels::Bundle& own) const;
  void add_up(int rank, const kernels::Totals& totals) const;
  void exchange_counts(int rank) const;
  /// The tokens in the message to a peer, or in that from it.
  [[nodiscard]] Bytes tokens_in(int rank, int peer, bool is_sent) const;
  /// `message(peer, sends)` is where each lies.
  template <class MessageOf>
  void exchange(int rank, MessageOf message) const;

  const Team& team_;
  const TeamCommunicator& comm_;
  kernels::TokenSizes sizes_;
  Form form_;
  const Room& room_;
  std::uint32_t blocks_;
  std::vector<Seat> seats_;
};

}  // namespace tutti
