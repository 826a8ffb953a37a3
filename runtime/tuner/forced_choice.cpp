#include "runtime/tuner/forced_choice.hpp"

#include <atomic>

#include "runtime/tuner/control.h"

namespace tutti::tuner {
namespace {

std::atomic<Choice> forced{Choice{}};
std::atomic<bool> is_forced = false;
std::atomic<bool> was_asked = false;
std::atomic<bool> was_refused = false;
static_assert(std::atomic<Choice>::is_always_lock_free);

}  // namespace

std::optional<Choice> forced_choice() {
  return is_forced ? std::optional(forced.load()) : std::nullopt;
}

void report_forced_choice(bool available) {
  if (!available) was_refused = true;
  if (!was_asked) was_asked = true;  // Ranks in one process would otherwise contend for it in each call.
}

}  // namespace tutti::tuner

void tuttiTunerForce(const char* algorithm, const char* protocol, int channels, size_t chunk) {
  using namespace tutti::tuner;
  forced = Choice{};
  was_asked = false;
  was_refused = false;
  try {
    if (algorithm != nullptr) {
      forced = Choice::of({algorithm, tutti::parse_name<tutti::Protocol>(protocol ? protocol : ""), channels, chunk});
    }
  } catch (const std::exception&) {
    was_refused = true;
  }
  is_forced = true;
}

int tuttiTunerWasObeyed() {
  return tutti::tuner::was_asked && !tutti::tuner::was_refused ? 1 : 0;
}
