#pragma once

#include "algorithms/chooser.hpp"
#include "algorithms/verdict.hpp"

namespace tutti {

/// Ranking the choices takes far longer than a small call, so the runtime ranks them at four sizes in each doubling.
Bytes typical_size(Bytes count_bytes);

/// What becomes of the channels that a table asks for, where 0 leaves them open. The host runs them in turn.
constexpr int channels_for(bool on_host, int wanted, int most) {
  return wanted > 0 ? std::min(wanted, most) : on_host ? 1 : most;
}

/// Tutti's way to choose: it ranks every algorithm, protocol and channel count by the estimate.
class Selector final : public Chooser {
 public:
  /// What the kernels are given for a choice.
  struct Cut {
    Slicing slicing{};

    // Only with the low-latency protocols.
    std::uint32_t part_units = 0;
    std::uint32_t piece_units = 0;
    bool hops = false;  ///< Whether it can run as a kernels::HopCall.

    // Only where the call is to use the ranks' buffers directly if it can.
    const DirectForm* direct = nullptr;
    Slicing direct_slicing{};
  };

  /// With `direct`, the ranks can reach each other's buffers.
  Selector(const Fabric& fabric, const Call& call, const Constraints& constraints, bool direct = false);

  /// An algorithm that is too large to time is left out. Once an estimate is below `good_enough`, later algorithms
  /// are not tried.
  std::vector<Candidate> candidates(Bytes count_bytes, Seconds good_enough) override;
  void prepare_all(const Progress& progress) override { prepare(choices_, progress); }
  std::vector<Choice> tunable_choices() override;
  Candidate plan(const Choice& choice, Bytes count_bytes) override;

  Cut cut(const Choice& choice, Bytes count_bytes);
  /// It takes long for many ranks.
  const Verdict& verdict_on(const Algorithm* algorithm);
  /// Whether the runtime can. The algorithm must apply to the call.
  bool can_run(const Choice& choice);
  using Chooser::layout;

 private:
  [[nodiscard]] std::uint32_t phase_units() const;
  Slicing fit_fifos(const Choice& choice, Bytes count_bytes);
  void fit_rings(const Choice& choice, Bytes count_bytes, Cut& cut);
  Candidate pick_kernel(const Choice& choice, Bytes count_bytes);

  std::vector<Choice> choices_;
  int sharers_;
  bool direct_;
  std::map<const Algorithm*, Verdict> verdicts_;
};

}  // namespace tutti
