/* What Tutti adds to NCCL's C API. */
#ifndef TUTTI_TUTTI_H
#define TUTTI_TUTTI_H

#include "nccl.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Every rank sends its input to the next rank, and receives its output from the one before. */
ncclResult_t tuttiSendRecv(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream);

/* Names are those of `--algo` and `--proto`. */
typedef struct {
  const char* algorithm;
  const char* protocol;
  int channels;
} tuttiChoice_t;

/* Forces later calls on `comm`; a NULL name or 0 channels leaves that part to Tutti. All ranks must force the same.
 * A call to which the choice cannot apply fails with ncclInvalidUsage. */
ncclResult_t tuttiCommForce(ncclComm_t comm, tuttiChoice_t choice);

/* The same, with at most `chunk` bytes of a block in each step of a channel; 0 leaves that to Tutti. */
ncclResult_t tuttiCommForceChunked(ncclComm_t comm, tuttiChoice_t choice, size_t chunk);

/* The most channels, and so thread blocks, that a call on `comm` may use. */
ncclResult_t tuttiCommMaxChannels(ncclComm_t comm, int* channels);

/* Writes this rank's last calls for `tutti doctor`; with a NULL path, into TUTTI_FLIGHT_DIR. Any thread may call it,
 * even while a call hangs. */
ncclResult_t tuttiCommWriteFlightRecord(ncclComm_t comm, const char* path);

/* 1 if large calls on `comm` may go from buffer to buffer, and 0 if all are staged. */
ncclResult_t tuttiCommAllowsDirect(ncclComm_t comm, int* allows);

/* What the latest call with data used. The names last as long as the library; they are NULL before any such call. */
ncclResult_t tuttiCommLastChoice(ncclComm_t comm, tuttiChoice_t* choice);

/* The chunk that was forced on that call or that a tuning table gave it, or else 0. */
ncclResult_t tuttiCommLastChunk(ncclComm_t comm, size_t* chunk);

/* The payload that this rank's executor has moved to `peer`, in the calls that have finished. */
ncclResult_t tuttiCommBytesSent(ncclComm_t comm, int peer, unsigned long long* bytes);

/* How much of that went from buffer to buffer, without being staged. */
ncclResult_t tuttiCommBytesDirect(ncclComm_t comm, int peer, unsigned long long* bytes);

/* Mixture of experts: dispatch sends each token to the ranks of its experts, and combine sums their answers. */
typedef struct tuttiMoe* tuttiMoe_t;

/* The same on all ranks. */
typedef struct {
  int experts;
  int topK;
  int hidden;
  int maxTokens;         /* Of one rank in one call. */
  ncclDataType_t type;   /* Of dispatched rows: ncclBfloat16, or ncclFloat8e4m3 with a scale for each 128 values. */
  const char* algorithm; /* "direct" or "forward"; NULL leaves it to Tutti. */
} tuttiMoeShape_t;

/* Memory of the rank's device, at addresses that never change. The first counts[source] of each source's maxTokens
 * places are filled, in the order of its tokens. They hold until this rank's next dispatch. */
typedef struct {
  int firstExpert; /* This rank has localExperts experts, from this one on. */
  int localExperts;
  const int* counts;       /* [source] */
  const int* expertCounts; /* [localExperts]: how often each was chosen. */
  const void* rows;        /* [source][maxTokens][hidden] */
  const float* scales;     /* [source][maxTokens][hidden / 128, rounded up]; NULL with bf16. */
  const int* experts;      /* [source][maxTokens][topK]: counted from firstExpert, and -1 for those of other ranks. */
  const float* weights;    /* [source][maxTokens][topK] */
  const int* tokens;       /* [source][maxTokens]: the token's number at its source. */
  void* answers;           /* [source][maxTokens][hidden] of bf16, which combine takes without a copy. */
} tuttiMoeBuffers_t;

/* All ranks call this in the same place among their collectives. It waits for them, and allocates. */
ncclResult_t tuttiMoeCreate(ncclComm_t comm, const tuttiMoeShape_t* shape, tuttiMoe_t* moe);

/* Likewise. It waits for nobody once the communicator has failed or ended, and its end frees the buffers too. */
ncclResult_t tuttiMoeDestroy(tuttiMoe_t moe);

ncclResult_t tuttiMoeGetBuffers(tuttiMoe_t moe, tuttiMoeBuffers_t* buffers);

/* The algorithm, a NULL protocol, and the thread blocks of a kernel. */
ncclResult_t tuttiMoeGetChoice(tuttiMoe_t moe, tuttiChoice_t* choice);

/* A collective, in which each rank has its own number of tokens. `experts` and `weights` are [tokens][topK], and are
 * read on the device. An expert of -1 is none. `rows` is aligned to 16 bytes, and `scales` is ignored with bf16. */
ncclResult_t tuttiMoeDispatch(tuttiMoe_t moe, const void* rows, const float* scales, const int* experts,
                              const float* weights, int tokens, cudaStream_t stream);

/* A collective that follows the latest dispatch backwards. `answers` has a bf16 row for each row that was received,
 * laid out alike and already weighted. Each of the `tokens` bf16 rows of `output` becomes the sum of its answers. */
ncclResult_t tuttiMoeCombine(tuttiMoe_t moe, const void* answers, void* output, int tokens, cudaStream_t stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
