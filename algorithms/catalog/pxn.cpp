#include "algorithms/catalog/grid.hpp"

// A block first crosses NVLink to the rank on its destination's rail, which sends all its domain's blocks for that
// destination as one message. No message changes rails, and the network sees far fewer of them.
//
//   rail 0   rail 1
//     a ──────► b      NVLink
//               │
//     c         ▼ d    network
namespace tutti::catalog {
namespace {

using enum Buffer;

// Scratch block (row, column) holds what that column of this row sends to this column of that row.
Program program(const Role& me) {
  const Grid grid(me);
  const auto in_row = [&](Step step) {
    step.parts = grid.height;
    step.peers_on = grid.own_row();
    step.blocks_on = {0, 1, grid.width};
    step.part_pitch = grid.width;
    return step;
  };
  const auto in_column = [&](Step step) {
    step.parts = grid.width;
    step.peers_on = grid.own_column();
    step.blocks_on = {0, grid.width, grid.height};
    step.part_pitch = 1;
    return step;
  };
  const int columns = grid.width - 1;
  const int rows = grid.height - 1;
  const Walk column{grid.column + 1, 1};
  const Walk row{grid.row + 1, 1};
  return {me.ranks,
          {in_row({.turns = columns, .together = true, .block = column, .read = input, .to = {{column}}}),
           in_row({.block = {grid.column}, .read = input, .write = scratch}),
           in_row({.turns = columns, .together = true, .block = column, .from = {{column}}, .write = scratch}),
           in_column({.turns = rows, .together = true, .block = row, .read = scratch, .to = {{row}}}),
           in_column({.block = {grid.row}, .read = scratch, .write = output}),
           in_column({.turns = rows, .together = true, .lag = 1, .block = row, .from = {{row}}, .write = output})}};
}

}  // namespace

Algorithm pxn() {
  return {.name = "pxn", .collectives = {Collective::all_to_all}, .program = program, .kind_of = all_alike};
}

}  // namespace tutti::catalog
