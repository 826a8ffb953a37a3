#pragma once

#include "runtime/bootstrap/wire.hpp"
#include "runtime/health/call_log.hpp"

// What the ranks of a communicator ask and tell each other about its health.
namespace tutti::health {

inline constexpr int nobody = -1;

struct Question {
  static constexpr std::uint64_t latest = UINT64_MAX;
  enum class Topic : std::uint32_t { none, wait, difference };  // NOLINT(performance-enum-size): or there is padding.

  std::uint64_t end = latest;  ///< The collectives that are wanted lie before it.
  std::uint32_t collectives = 0;
  std::uint32_t transfers = 0;
  std::int32_t peer = nobody;  ///< Whose traffic is wanted.
  Topic topic = Topic::none;
};
/// What a rank leaves behind, and what a live job shows of each.
inline constexpr Question last_words{.collectives = 64, .transfers = 64};

/// Why a communicator has failed.
struct Verdict {
  ncclResult_t result = ncclSuccess;
  int culprit = nobody;
  std::string text = {};
};

struct Standing {
  enum class State : std::uint8_t { idle, waiting, silent, gone };
  enum class Departure : std::uint8_t {
    none,
    unknown,   ///< Nobody heard it go.
    finished,  ///< With all of its calls.
    exited,    ///< Its process ended, perhaps before its kernels did.
    cut_short
  };

  std::uint64_t collectives = 0;
  std::uint64_t transfers = 0;
  Entry waiting_in = {};
  std::int64_t waited_milliseconds = 0;
  std::int32_t rank = 0;
  std::int32_t attendant = nobody;  ///< The rank that would hear it go.
  State state = State::idle;
  Departure departure = Departure::none;
  bool has_warned = false;  ///< Of this wait.
  std::array<std::uint8_t, 5> unused = {};

  [[nodiscard]] bool is_in(const Entry& call) const {
    return state == State::waiting && waiting_in.mark() == call.mark();
  }
  [[nodiscard]] bool has_left() const { return departure != Departure::none; }
  [[nodiscard]] bool tells_its_calls() const { return state != State::silent && departure != Departure::unknown; }
};

struct Report : Standing {
  std::vector<Entry> latest_collectives = {};
  std::vector<Entry> latest_transfers = {};
  std::vector<Traffic> traffic = {};
  std::optional<Verdict> verdict = {};

  [[nodiscard]] const Entry* collective(std::uint64_t index) const;
  [[nodiscard]] Traffic traffic_with(int peer) const;
  /// Without what the question does not ask for.
  [[nodiscard]] Report narrowed_to(const Question& question) const;
};
using Reports = std::vector<Report>;

/// Of a rank that gave `reply`, an error, in place of a report.
Report report_of_absent(int rank, const meeting::Message& reply);
/// In order of rank, with the one that tells most of each.
Reports merged(Reports reports);

void append(meeting::Message& message, const std::optional<Verdict>& verdict);
std::optional<Verdict> take_verdict(meeting::Reader& reader);
meeting::SharedMessage reply_of(const Reports& reports);
/// At least one, or nothing if the reply is an error or is damaged.
std::optional<Reports> reports_in(const meeting::Message& reply);

}  // namespace tutti::health
