#pragma once

#include "algorithms/chooser.hpp"

namespace tutti::tuning {

struct Search {
  Library library = Library::tutti;
  Call call = {};                            ///< For its type, operator and root.
  std::vector<Collective> collectives = {};  ///< None for all that a table can steer.
  Bytes first = 8;
  Bytes last = Bytes{16} << 30;
  Constraints constraints = {};
  bool direct = false;
  bool chunks = true;             ///< Also searches them, where the library can be told one.
  const Table* judged = nullptr;  ///< Its choices get curves too, in and around their ranges.
};

struct Found {
  Table table;
  std::vector<std::string> notes;  ///< What was left out, and why.
};

Shape shape_of(const Placement& seats);

/// Finds the fastest choice at every size, for each job and collective. Throws InputError if there is none at all.
Found tune(const Topology& topology, const std::vector<Placement>& jobs, const Search& search,
           const Progress& progress = {});

}  // namespace tutti::tuning
