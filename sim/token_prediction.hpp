#pragma once

#include <list>

#include "algorithms/token_job.hpp"
#include "models/token_times.hpp"
#include "sim/prediction.hpp"

namespace tutti {

/// How to dispatch and combine. What is left open goes to whichever has the shortest round trip.
struct TokenConstraints {
  std::optional<std::string> library = {};
  std::optional<std::string> mode = {};
  std::optional<std::string> algorithm = {};
  std::optional<int> blocks = {};
};

/// A library's ways to exchange tokens of one shape on one fabric. It keeps what it draws.
class TokenChooser {
 public:
  /// One of them, for one phase and number of tokens.
  struct Contender {
    const TokenMode* mode = nullptr;
    TokenSampler* sampler = nullptr;
    TokenCall call;
    std::vector<TokenLoad> loads = {};
    std::vector<std::pair<Seconds, int>> ranking = {};  ///< Each routing with its estimate, the fastest first.

    [[nodiscard]] std::pair<Seconds, int> at_percentile(int percentile) const {
      return ranking[place_of_percentile(percentile, ranking.size())];
    }
    [[nodiscard]] const TokenLoad& median_load() const { return loads[at_percentile(50).second]; }
    [[nodiscard]] std::string_view algorithm() const { return sampler->schedule().algorithm().name; }
  };

  /// Enough for a 99th percentile.
  static constexpr int usual_routings = 101;

  /// `fabric` must outlast it. Throws InputError where nothing is left that can run.
  TokenChooser(const Fabric& fabric, const TokenShape& shape, const TokenConstraints& constraints,
               int routings = usual_routings);

  /// For each phase, all ways, the chosen one first.
  std::array<std::vector<Contender>, 2> contenders(int tokens, bool exact = false);

 private:
  struct Way {
    const TokenMode* mode;
    TokenSampler sampler;
    std::array<TokenCosts, 2> costs;
  };

  const Fabric& fabric_;
  TokenShape shape_;
  std::list<Way> ways_;
};

struct TokenQuestion {
  TokenPhase phase = TokenPhase::dispatch;
  TokenShape shape = {};
  std::vector<int> tokens = {};
  TokenConstraints constraints = {};
  Detail detail = Detail::folded;
  std::vector<Neighbour> neighbours = {};  ///< Of the topology's own library.
  bool trace = false;
  bool median_only = false;
};

struct TokenPrediction {
  struct Way {
    const TokenMode* mode = nullptr;
    std::string_view algorithm;
    int blocks = 0;
    Seconds estimate{};
  };

  int tokens = 0;
  TokenTimes times = {};
  double remote_rows = 0;
  std::vector<Way> ways = {};  ///< The chosen one first.
  Seconds time_alone{};        ///< This and the rest are of the median routing.
  TokenLoad load = {};
  std::vector<Seconds> neighbour_times = {};
  Explanation explanation = {};
  std::string trace = {};
};

/// For each number of tokens, simulates the routings that the estimate puts at each percentile.
std::vector<TokenPrediction> predict_tokens(const Fabric& fabric, const TokenQuestion& question,
                                            const Progress& progress = {});

}  // namespace tutti
