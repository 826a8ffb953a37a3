#pragma once

#include "kernels/hop_launch.hpp"

namespace tutti::kernels {

struct TokenLaunch;

// Each runs all thread blocks' work on the calling thread.
void run_on_host(const Launch& launch);
void run_on_host(const LineLaunch& launch, Protocol protocol);
void run_on_host(const HopGroup<max_hop_calls>& group);
void run_on_host(const Exchange<max_parcels>& exchange);
void run_on_host(const TokenLaunch& launch);

// Only builds with a GPU backend have these kernels. Their parameters are the struct that each names, and the address
// of a count of finished blocks, or null. A struct of a small capacity is the start of a larger one.

/// For a Launch, with a block for each channel.
const void* gpu_channel_kernel();
/// For a LineLaunch, with one warp more than moves data.
const void* gpu_line_kernel(Protocol protocol);
/// Likewise for a HopGroup of at least `count`.
const void* gpu_hop_group_kernel(std::uint32_t count);
std::uint32_t gpu_hop_group_capacity();
const void* gpu_lone_hop_kernel();
/// For an Exchange of at least `count`.
const void* gpu_exchange_kernel(std::uint32_t count);
/// For an Exchange of `few_parcels` that are all in lines, with a block for each part.
const void* gpu_brief_exchange_kernel();
/// For a TokenLaunch, with `max_block_threads`.
const void* gpu_token_kernel();

}  // namespace tutti::kernels
