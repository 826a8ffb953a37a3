#pragma once

#include "validation/regression/diff.hpp"
#include "validation/regression/dips.hpp"

namespace tutti::regression {

/// Why the band's times moved. The curves have the same sizes. The job's links are unknown without `links`.
Cause cause_of_shift(const CurvePair& common, Band band, const std::optional<Links>& links);

Cause cause_of_dip(const Measurement& setup, const Curve& curve, const Dip& dip, const std::optional<Links>& links);

/// Where the network is suspected, looks at the same collective without it, which confirms or clears it.
void cross_check_network(std::vector<ComparedSeries>& all);

}  // namespace tutti::regression
