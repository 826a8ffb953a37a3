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

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
