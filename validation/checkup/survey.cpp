#include "validation/checkup/survey.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "runtime/environment.hpp"

namespace tutti::checkup {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, topic, status, text, advice, gist)

namespace {

std::vector<std::string> text_of_each_process(const Team& team, std::string own) {
  using Piece = std::array<char, 512>;
  const std::vector<std::size_t> lengths = team.from_each_process(own.size());
  std::vector<std::string> texts(lengths.size());
  own.resize(std::ranges::max(lengths));
  for (std::size_t done = 0; done < own.size(); done += sizeof(Piece)) {
    Piece piece{};
    own.copy(piece.data(), piece.size(), done);
    const std::vector<Piece> pieces = team.from_each_process(piece);
    for (std::size_t process = 0; process < texts.size(); ++process) {
      std::string& text = texts[process];
      text.append(pieces[process].data(), std::min(sizeof(Piece), lengths[process] - text.size()));
    }
  }
  return texts;
}

}  // namespace

std::string own_host_name() {
  return std::string(environment_text("NCCL_HOSTID").value_or(host_name()));
}

Sites locate_ranks(const Team& team) {
  const std::vector<std::uint64_t> identities = team.from_each_process(host_identity());
  const std::vector<std::string> names = text_of_each_process(team, own_host_name());
  std::vector<std::string> addresses;
  for (int rank = 0; rank < team.own_ranks(); ++rank)
    addresses.push_back(team.device(team.first_rank() + rank).address());
  if (team.own_ranks() < team.ranks()) addresses = text_of_each_process(team, addresses.front());

  Sites sites{{}, {}, team.backend() != BenchBackend::host};
  std::map<std::uint64_t, int> hosts;
  std::map<int, std::set<std::string>> gpus_of_host;
  for (int rank = 0; rank < team.ranks(); ++rank) {
    const int process = rank / team.own_ranks();
    const auto [host, is_new] = hosts.try_emplace(identities[process], static_cast<int>(hosts.size()));
    if (is_new) {  // Containers on several machines may have one name.
      const bool is_taken = std::ranges::count(sites.hosts, names[process]) > 0;
      sites.hosts.push_back(names[process] + (is_taken ? fmt::format("#{}", host->second) : ""));
    }
    sites.ranks.push_back({host->second});
    gpus_of_host[host->second].insert(addresses[rank]);
  }
  for (int rank = 0; rank < team.ranks(); ++rank) {
    const std::set<std::string>& gpus = gpus_of_host[sites.ranks[rank].host];
    sites.ranks[rank].gpu = static_cast<int>(std::distance(gpus.begin(), gpus.find(addresses[rank])));
  }
  return sites;
}

std::vector<HostChecks> gather_checks(const Team& team, const Sites& sites,
                                      const std::function<std::vector<Check>()>& check_own_host) {
  const auto first_rank_on = [&](int host) {
    return std::ranges::find(sites.ranks, host, &Sites::Site::host) - sites.ranks.begin();
  };
  std::string own;
  team.succeed_together([&] {
    if (first_rank_on(sites.ranks[team.first_rank()].host) != team.first_rank()) return;
    own = nlohmann::json(check_own_host()).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  });
  const std::vector<std::string> texts = text_of_each_process(team, own);
  std::vector<HostChecks> hosts;
  for (int host = 0; host < std::ssize(sites.hosts); ++host) {
    hosts.push_back({sites.hosts[host], nlohmann::json::parse(texts[first_rank_on(host)]).get<std::vector<Check>>()});
  }
  return hosts;
}

}  // namespace tutti::checkup
