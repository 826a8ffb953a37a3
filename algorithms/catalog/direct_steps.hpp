#pragma once

#include "algorithms/program.hpp"

// Steps in which a rank talks to all others at once.
namespace tutti::catalog {

/// Sends each rank the input block that it owns.
inline Step scatter(const Role& me) {
  return {.turns = me.ranks - 1, .together = true, .block = me.ahead(1), .read = Buffer::input, .to = {{me.ahead(1)}}};
}

/// Writes each rank's message to the output block that it owns, a slice behind so that it rarely waits.
inline Step gather(const Role& me) {
  return {.turns = me.ranks - 1,
          .together = true,
          .lag = 1,
          .block = me.ahead(1),
          .from = {{me.ahead(1)}},
          .write = Buffer::output};
}

/// Reduces this rank's block with every other rank's message.
inline Step reduce_all(const Role& me, int lag) {
  return {.lag = lag,
          .block = me.self(),
          .read = Buffer::input,
          .from = {me.everyone()},
          .completes = true,
          .write = Buffer::output};
}

/// Copies this rank's block to its output, and to every other rank.
inline Step share(const Role& me) {
  return {.block = me.self(), .read = Buffer::input, .write = Buffer::output, .to = {me.everyone()}};
}

}  // namespace tutti::catalog
