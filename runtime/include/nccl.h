/* NCCL 2.28.9's host API as Tutti implements it: the same names, values, layouts and argument orders.
 * docs/c-api.md says how each function behaves. */
#ifndef NCCL_H_ /* NCCL's guard, so that a program that meets both headers reads one. */
#define NCCL_H_

#include <limits.h>
#include <stddef.h>

/* Programs count on nccl.h for the GPU's runtime and small floats, but the host backend needs neither. */
#if defined(__HIP_PLATFORM_AMD__) || defined(__HIP__)
#if !defined(TUTTI_NO_GPU_HEADERS) && __has_include(<hip/hip_runtime.h>)
#include <hip/hip_runtime.h>
#ifdef __cplusplus
#include <hip/hip_fp16.h>
#endif
#endif
typedef struct ihipStream_t* hipStream_t;
typedef struct ihipStream_t* cudaStream_t;
#elif !defined(TUTTI_NO_GPU_HEADERS) && __has_include(<cuda_runtime.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#if defined(__cplusplus) && CUDART_VERSION >= 11080
#include <cuda_fp8.h>
#endif
#else
typedef struct CUstream_st* cudaStream_t;
#endif

#define NCCL_MAJOR 2
#define NCCL_MINOR 28
#define NCCL_PATCH 9
#define NCCL_SUFFIX ""
#ifndef NCCL_VERSION_CODE /* Below 22800, a program leaves out its use of the device API. */
#define NCCL_VERSION_CODE 22809
#endif
/* Codes had four digits up to 2.8. */
#define NCCL_VERSION(major, minor, patch) \
  ((major) * ((major) <= 2 && (minor) <= 8 ? 1000 : 10000) + (minor)*100 + (patch))

#define NCCL_UNIQUE_ID_BYTES 128
#define NCCL_COMM_NULL NULL
#define NCCL_CONFIG_UNDEF_INT INT_MIN
#define NCCL_CONFIG_UNDEF_PTR NULL
#define NCCL_UNDEF_FLOAT (-1.0f)
#define NCCL_SPLIT_NOCOLOR (-1)
#define NCCL_SHRINK_DEFAULT 0
#define NCCL_SHRINK_ABORT 1
#define NCCL_REVOKE_DEFAULT 0
#define NCCL_WIN_DEFAULT 0
#define NCCL_WIN_COLL_SYMMETRIC 1
#define NCCL_WIN_REQUIRED_ALIGNMENT 4096
#define NCCL_CTA_POLICY_DEFAULT 0
#define NCCL_CTA_POLICY_EFFICIENCY 1
#define NCCL_CTA_POLICY_ZERO 2

typedef struct ncclComm* ncclComm_t;
typedef struct ncclWindow_vidmem* ncclWindow_t;

typedef struct {
  char internal[NCCL_UNIQUE_ID_BYTES];
} ncclUniqueId;

typedef enum {
  ncclSuccess,
  ncclUnhandledCudaError,
  ncclSystemError,
  ncclInternalError,
  ncclInvalidArgument,
  ncclInvalidUsage,
  ncclRemoteError,
  ncclInProgress,
  ncclNumResults
} ncclResult_t;

typedef enum {
  ncclInt8,
  ncclUint8,
  ncclInt32,
  ncclUint32,
  ncclInt64,
  ncclUint64,
  ncclFloat16,
  ncclFloat32,
  ncclFloat64,
  ncclBfloat16,
  ncclFloat8e4m3,
  ncclFloat8e5m2,
  ncclNumTypes,
  ncclChar = ncclInt8,
  ncclInt = ncclInt32,
  ncclHalf = ncclFloat16,
  ncclFloat = ncclFloat32,
  ncclDouble = ncclFloat64
} ncclDataType_t;

/* Values from ncclNumOps up are the handles of ncclRedOpCreatePreMulSum. */
typedef enum { ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg, ncclNumOps, ncclMaxRedOp = 0x7fffffff } ncclRedOp_t;

/* A scalar is read either when a call runs or when the operator is made. */
typedef enum { ncclScalarDevice, ncclScalarHostImmediate } ncclScalarResidence_t;

/* Start from NCCL_CONFIG_INITIALIZER. Tutti acts on blocking, minCTAs and maxCTAs. */
typedef struct ncclConfig_v22800 {
  size_t size;
  unsigned int magic;
  unsigned int version;
  int blocking;
  int cgaClusterSize;
  int minCTAs;
  int maxCTAs;
  const char* netName;
  int splitShare;
  int trafficClass;
  const char* commName;
  int collnetEnable;
  int CTAPolicy;
  int shrinkShare;
  int nvlsCTAs;
  int nChannelsPerNetPeer;
  int nvlinkCentricSched;
} ncclConfig_t;

#define NCCL_CONFIG_INITIALIZER                                                                                      \
  {                                                                                                                  \
    sizeof(ncclConfig_t), 0xcafebeef, NCCL_VERSION_CODE, INT_MIN, INT_MIN, INT_MIN, INT_MIN, NULL, INT_MIN, INT_MIN, \
        NULL, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN                                                   \
  }

/* Start from NCCL_SIM_INFO_INITIALIZER. */
typedef struct ncclSimInfo_v22200 {
  size_t size;
  unsigned int magic;
  unsigned int version;
  float estimatedTime; /* Microseconds. */
} ncclSimInfo_t;

#define NCCL_SIM_INFO_INITIALIZER \
  { sizeof(ncclSimInfo_t), 0x74685283, NCCL_VERSION_CODE, NCCL_UNDEF_FLOAT }

/* Each function has a second name that starts with p, for a profiler that replaces the first. */
#define TUTTI_DECLARE(result, name, ...)                           \
  __attribute__((visibility("default"))) result name(__VA_ARGS__); \
  __attribute__((visibility("default"))) result p##name(__VA_ARGS__)

#ifdef __cplusplus
extern "C" {
#endif

TUTTI_DECLARE(ncclResult_t, ncclGetVersion, int* version);
TUTTI_DECLARE(const char*, ncclGetErrorString, ncclResult_t result);
TUTTI_DECLARE(const char*, ncclGetLastError, ncclComm_t comm);
TUTTI_DECLARE(void, ncclResetDebugInit, void);

TUTTI_DECLARE(ncclResult_t, ncclGetUniqueId, ncclUniqueId* id);
TUTTI_DECLARE(ncclResult_t, ncclCommInitRank, ncclComm_t* comm, int ranks, ncclUniqueId id, int rank);
TUTTI_DECLARE(ncclResult_t, ncclCommInitRankConfig, ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
              ncclConfig_t* config);
TUTTI_DECLARE(ncclResult_t, ncclCommInitRankScalable, ncclComm_t* comm, int ranks, int rank, int id_count,
              ncclUniqueId* ids, ncclConfig_t* config);
TUTTI_DECLARE(ncclResult_t, ncclCommInitAll, ncclComm_t* comms, int ranks, const int* devices);
TUTTI_DECLARE(ncclResult_t, ncclCommSplit, ncclComm_t comm, int color, int key, ncclComm_t* child,
              ncclConfig_t* config);
TUTTI_DECLARE(ncclResult_t, ncclCommShrink, ncclComm_t comm, int* excluded, int excluded_count, ncclComm_t* child,
              ncclConfig_t* config, int flags);

TUTTI_DECLARE(ncclResult_t, ncclCommFinalize, ncclComm_t comm);
TUTTI_DECLARE(ncclResult_t, ncclCommRevoke, ncclComm_t comm, int flags);
TUTTI_DECLARE(ncclResult_t, ncclCommDestroy, ncclComm_t comm);
TUTTI_DECLARE(ncclResult_t, ncclCommAbort, ncclComm_t comm);

TUTTI_DECLARE(ncclResult_t, ncclCommCount, ncclComm_t comm, int* ranks);
TUTTI_DECLARE(ncclResult_t, ncclCommUserRank, ncclComm_t comm, int* rank);
TUTTI_DECLARE(ncclResult_t, ncclCommCuDevice, ncclComm_t comm, int* device);
TUTTI_DECLARE(ncclResult_t, ncclCommGetAsyncError, ncclComm_t comm, ncclResult_t* error);

TUTTI_DECLARE(ncclResult_t, ncclMemAlloc, void** buffer, size_t bytes);
TUTTI_DECLARE(ncclResult_t, ncclMemFree, void* buffer);
TUTTI_DECLARE(ncclResult_t, ncclCommRegister, ncclComm_t comm, void* buffer, size_t bytes, void** handle);
TUTTI_DECLARE(ncclResult_t, ncclCommDeregister, ncclComm_t comm, void* handle);
TUTTI_DECLARE(ncclResult_t, ncclCommWindowRegister, ncclComm_t comm, void* buffer, size_t bytes, ncclWindow_t* window,
              int flags);
TUTTI_DECLARE(ncclResult_t, ncclCommWindowDeregister, ncclComm_t comm, ncclWindow_t window);

TUTTI_DECLARE(ncclResult_t, ncclRedOpCreatePreMulSum, ncclRedOp_t* op, void* scalar, ncclDataType_t type,
              ncclScalarResidence_t residence, ncclComm_t comm);
TUTTI_DECLARE(ncclResult_t, ncclRedOpDestroy, ncclRedOp_t op, ncclComm_t comm);

TUTTI_DECLARE(ncclResult_t, ncclGroupStart, void);
TUTTI_DECLARE(ncclResult_t, ncclGroupEnd, void);
TUTTI_DECLARE(ncclResult_t, ncclGroupSimulateEnd, ncclSimInfo_t* info);

TUTTI_DECLARE(ncclResult_t, ncclSend, const void* input, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
              cudaStream_t stream);
TUTTI_DECLARE(ncclResult_t, ncclRecv, void* output, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
              cudaStream_t stream);

TUTTI_DECLARE(ncclResult_t, ncclAllReduce, const void* input, void* output, size_t count, ncclDataType_t type,
              ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream);
TUTTI_DECLARE(ncclResult_t, ncclReduce, const void* input, void* output, size_t count, ncclDataType_t type,
              ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream);
TUTTI_DECLARE(ncclResult_t, ncclBroadcast, const void* input, void* output, size_t count, ncclDataType_t type, int root,
              ncclComm_t comm, cudaStream_t stream);
TUTTI_DECLARE(ncclResult_t, ncclBcast, void* buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
              cudaStream_t stream);

/* In these five, `count` is the number of elements for each rank. */
TUTTI_DECLARE(ncclResult_t, ncclGather, const void* input, void* output, size_t count, ncclDataType_t type, int root,
              ncclComm_t comm, cudaStream_t stream);
TUTTI_DECLARE(ncclResult_t, ncclScatter, const void* input, void* output, size_t count, ncclDataType_t type, int root,
              ncclComm_t comm, cudaStream_t stream);
TUTTI_DECLARE(ncclResult_t, ncclAllGather, const void* input, void* output, size_t count, ncclDataType_t type,
              ncclComm_t comm, cudaStream_t stream);
TUTTI_DECLARE(ncclResult_t, ncclReduceScatter, const void* input, void* output, size_t count, ncclDataType_t type,
              ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream);
TUTTI_DECLARE(ncclResult_t, ncclAlltoAll, const void* input, void* output, size_t count, ncclDataType_t type,
              ncclComm_t comm, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
