#include "kernels/entry_points.hpp"
#include "kernels/tokens/steps.hpp"

namespace tutti::kernels {

void run_on_host(const TokenLaunch& launch) {
  TokenWorkspace space;
  run_token_step(launch, {0, 1}, space);
}

}  // namespace tutti::kernels
