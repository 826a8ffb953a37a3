#include "validation/trials.hpp"

#include <map>

#include "algorithms/registry.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/topology_file.hpp"

namespace tutti {
namespace {

Question question_of(const Measurement& point, Library usual) {
  if (point.ranks == 0) throw InputError("the results do not say how many ranks ran; give --gpus or --nodes");
  if (point.exchange) return {};
  Question question{.call = point.call, .sizes = {}, .library = point.library.value_or(usual)};
  const bool is_sharp = question.library == Library::tutti && point.algorithm.starts_with("collnet");
  const std::string algorithm = is_sharp ? "sharp" : point.algorithm;
  question.constraints = {algorithm.empty() ? nullptr : &find_algorithm(algorithm, question.library), point.protocol,
                          point.channels, point.chunk};
  question.direct = point.direct;
  return question;
}

}  // namespace

Placement seats_of(const Measurement& measurement, const Topology& topology) {
  if (measurement.shares_gpus) return Placement(measurement.ranks);
  JobSize size{.gpus = measurement.ranks};
  if (measurement.nodes > 0) size.nodes = measurement.nodes;
  return place(topology, size);
}

Fabric Trial::fabric(const Topology& topology) const {
  return blaming(first.location, [&] { return Fabric(topology, seats_of(first, topology)); });
}

std::vector<Trial> trials_of(std::span<const Measurement> measurements) {
  const auto key_of = [](const Measurement& point) {
    return std::tuple(point.topology, point.nodes, point.ranks, point.shares_gpus, point.call.collective,
                      point.call.type, point.call.op, point.call.root, point.algorithm, point.protocol, point.channels,
                      point.chunk, point.direct, point.library, point.source, point.exchange);
  };
  std::map<decltype(key_of({})), std::size_t> numbers;
  std::map<std::string, Library> usual_libraries;
  std::vector<Trial> trials;
  for (std::size_t index = 0; index < measurements.size(); ++index) {
    const Measurement& point = measurements[index];
    const auto [entry, is_new] = numbers.try_emplace(key_of(point), trials.size());
    if (is_new) {
      blaming(point.location, [&] {
        if (point.topology.empty()) throw InputError("the results name no topology; give --topology");
        if (!usual_libraries.contains(point.topology)) {
          usual_libraries[point.topology] = load_topology(point.topology).default_library();
        }
        trials.push_back({point, {}, question_of(point, usual_libraries[point.topology])});
      });
    }
    trials[entry->second].points.push_back(index);
    trials[entry->second].question.sizes.push_back(point.size);
  }
  return trials;
}

std::optional<TokenQuestion> Trial::token_question() const {
  if (!first.exchange) return std::nullopt;
  const auto given = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); };
  const TokenExchange& exchange = *first.exchange;
  return TokenQuestion{.phase = exchange.phase,
                       .shape = exchange.shape,
                       .constraints = {exchange.library, given(exchange.mode), given(first.algorithm), first.channels},
                       .median_only = true};
}

std::vector<Foreseen> predict_trial(const Trial& trial, const Topology& topology) {
  const Fabric fabric = trial.fabric(topology);
  std::vector<Foreseen> all;
  if (std::optional<TokenQuestion> question = trial.token_question()) {
    for (const Bytes size : trial.question.sizes)
      question->tokens.push_back(static_cast<int>(size / question->shape.value_bytes(question->phase)));
    for (TokenPrediction& prediction :
         blaming(trial.first.location, [&] { return predict_tokens(fabric, *question); })) {
      const TokenPrediction::Way& way = prediction.ways.front();
      all.push_back(
          {prediction.times.front(), fmt::format("{} {}", way.algorithm, way.blocks), {}, std::move(prediction)});
    }
    return all;
  }
  for (const Prediction& prediction : blaming(trial.first.location, [&] { return predict(fabric, trial.question); })) {
    const Choice& choice = prediction.choice;
    all.push_back({prediction.time,
                   fmt::format("{} {} {}", choice.algorithm->name, name_of(choice.protocol), choice.channels), choice});
  }
  return all;
}

Scored scored(const Trial& trial, Measurement measured, const Foreseen& prediction) {
  if (!measured.exchange) measured.library = trial.question.library;
  return {std::move(measured), prediction.time, prediction.description};
}

std::vector<Scored> score(std::span<const Measurement> measurements, std::span<const std::string> overrides,
                          const Progress& progress) {
  std::vector<Scored> points(measurements.size());
  std::map<std::string, Topology> topologies;
  std::size_t done = 0;
  for (const Trial& trial : trials_of(measurements)) {
    const std::string& name = trial.first.topology;
    if (!topologies.contains(name)) topologies.emplace(name, load_topology(name, overrides));
    const std::vector<Foreseen> predictions = predict_trial(trial, topologies.at(name));
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      points[trial.points[i]] = scored(trial, measurements[trial.points[i]], predictions[i]);
    }
    if (progress) progress("points", done += predictions.size(), points.size());
  }
  return points;
}

}  // namespace tutti
