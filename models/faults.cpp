#include "models/faults.hpp"

#include <algorithm>
#include <array>

#include "models/error.hpp"
#include "models/hash.hpp"
#include "models/settings.hpp"

namespace tutti {
namespace {

struct Form {
  const char* path;
  std::size_t least_numbers;
  std::size_t most_numbers;
  std::string_view example;
  std::string_view needs;
};

const Form& form_of(FaultKind kind) {
  static constexpr std::array<Form, 4> forms = {{
      {"faults.nic", 2, 2, "'NODE/NIC at 50%' or 'NODE/NIC dead'", "a NIC that the job uses"},
      {"faults.nvlink", 2, 3, "'NODE/GPU at 50%', 'NODE/GPU dead' or, in a mesh, 'NODE/GPU/PEER dead'",
       "an NVLink of the job's GPUs"},
      {"faults.uplink", 1, 2, "'LEAF at 50%' or 'LEAF/UPLINK dead'", "an uplink of a leaf that the job uses"},
      {"faults.rank", 1, 1, "'RANK at 50%', 'RANK late 20 us' or 'RANK at 50% late 20 us'", "a rank of the job"},
  }};
  return forms.at(static_cast<std::size_t>(kind));
}

std::uint64_t key_of(FaultKind kind, std::span<const int> target) {
  std::uint64_t key = hash_of(kind);
  for (const int number : target) key = hash_of(key, number);
  return key;
}

}  // namespace

const char* path_of(FaultKind kind) {
  return form_of(kind).path;
}

FabricFault parse_fault(FaultKind kind, std::string_view text) {
  const Form& form = form_of(kind);
  const auto malformed = [&] { return InputError("'{}' is not like {}", text, form.example); };
  const auto [head, delay] = cut(text, " late ");
  const auto [target, health] = cut(head, " ");

  FabricFault fault{kind, {}};
  for (const std::string& number : split_list(target, '/')) fault.target.push_back(parse_count(number, 0, 100'000'000));
  if (fault.target.size() < form.least_numbers || fault.target.size() > form.most_numbers) throw malformed();
  if (fault.target.size() == 3) std::sort(fault.target.begin() + 1, fault.target.end());  // A cable has two ends.

  if (health == "dead" || health == "at 0%") {
    fault.share = 0;
  } else if (health.starts_with("at ")) {
    fault.share = parse_percentage(health.substr(3));
  } else if (!health.empty() || delay.empty()) {
    throw malformed();
  }
  if (kind == FaultKind::rank ? fault.share == 0 : !delay.empty()) throw malformed();
  if (!delay.empty()) fault.delay = parse_duration(delay);
  return fault;
}

FaultLedger::FaultLedger(std::span<const FabricFault> faults) {
  for (const FabricFault& fault : faults) {
    if (!entries_.try_emplace(key_of(fault.kind, fault.target), Entry{&fault}).second) {
      throw InputError("{} repeats the target of another fault", fault.blame);
    }
  }
}

const FabricFault* FaultLedger::claim(FaultKind kind, std::initializer_list<int> target) {
  if (entries_.empty()) return nullptr;
  const auto found = entries_.find(key_of(kind, std::span(target.begin(), target.size())));
  if (found == entries_.end()) return nullptr;
  found->second.claimed = true;
  return found->second.fault;
}

double FaultLedger::share(FaultKind kind, std::initializer_list<int> target) {
  const FabricFault* fault = claim(kind, target);
  return fault == nullptr ? 1 : fault->share;
}

void FaultLedger::expect_all_claimed() const {
  for (const auto& [key, entry] : entries_) {
    if (!entry.claimed) throw InputError("{} does not name {}", entry.fault->blame, form_of(entry.fault->kind).needs);
  }
}

}  // namespace tutti
