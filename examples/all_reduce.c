/* Four ranks add up their numbers, driven by one thread. Run it with TUTTI_BACKEND=host. */
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>

enum { ranks = 4 };

static void check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  fprintf(stderr, "%s: %s\n", ncclGetErrorString(result), ncclGetLastError(NULL));
  exit(1);
}

int main(void) {
  ncclComm_t comms[ranks];
  float numbers[ranks] = {1, 2, 3, 4};
  check(ncclCommInitAll(comms, ranks, NULL));

  check(ncclGroupStart());
  for (int rank = 0; rank < ranks; ++rank) {
    check(ncclAllReduce(&numbers[rank], &numbers[rank], 1, ncclFloat, ncclSum, comms[rank], NULL));
  }
  check(ncclGroupEnd());

  for (int rank = 0; rank < ranks; ++rank) {
    printf("rank %d holds %g\n", rank, numbers[rank]);
    check(ncclCommDestroy(comms[rank]));
  }
  return 0;
}
