/* NCCL's API with RCCL's additions. They stay out of nccl.h, since CUDA programs use these names for their own code. */
#ifndef TUTTI_RCCL_H
#define TUTTI_RCCL_H

#include "../nccl.h"

#define RCCL_BFLOAT16 1
#define RCCL_FLOAT8 1
#define RCCL_GATHER_SCATTER 1
#define RCCL_ALLTOALLV 1

#ifdef __cplusplus
extern "C" {
#endif

/* The same as ncclAlltoAll. */
TUTTI_DECLARE(ncclResult_t, ncclAllToAll, const void* input, void* output, size_t count, ncclDataType_t type,
              ncclComm_t comm, cudaStream_t stream);
/* Each array has an entry for every rank, in elements. */
TUTTI_DECLARE(ncclResult_t, ncclAllToAllv, const void* input, const size_t send_counts[], const size_t send_offsets[],
              void* output, const size_t receive_counts[], const size_t receive_offsets[], ncclDataType_t type,
              ncclComm_t comm, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
