/* A layer of four experts on two ranks, driven by one thread. Run it with TUTTI_BACKEND=host. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <tutti.h>

enum { ranks = 2, tokens = 2, top_k = 2, hidden = 8 };

static void check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  fprintf(stderr, "%s: %s\n", ncclGetErrorString(result), ncclGetLastError(NULL));
  exit(1);
}

/* A bf16 is the upper half of a float. */
typedef union {
  float value;
  uint32_t bits;
} Float;
static uint16_t narrow(float value) {
  return (uint16_t)((Float){.value = value}.bits >> 16);
}
static float widen(uint16_t bits) {
  return (Float){.bits = (uint32_t)bits << 16}.value;
}

/* Expert e multiplies by e + 1. A rank answers once for all of its experts that a token chose. */
static void run_experts(const tuttiMoeBuffers_t* in) {
  for (int source = 0; source < ranks; ++source) {
    for (int place = source * tokens; place < source * tokens + in->counts[source]; ++place) {
      float factor = 0;
      for (int k = place * top_k; k < (place + 1) * top_k; ++k) {
        if (in->experts[k] >= 0) factor += in->weights[k] * (float)(in->firstExpert + in->experts[k] + 1);
      }
      for (int i = place * hidden; i < (place + 1) * hidden; ++i) {
        ((uint16_t*)in->answers)[i] = narrow(factor * widen(((const uint16_t*)in->rows)[i]));
      }
    }
  }
}

int main(void) {
  const tuttiMoeShape_t shape = {4, top_k, hidden, tokens, ncclBfloat16, NULL};
  const int experts[ranks][tokens * top_k] = {{0, 3, 2, 3}, {0, 1, 1, -1}};
  const float weights[tokens * top_k] = {0.5F, 0.5F, 0.5F, 0.5F};
  _Alignas(16) uint16_t rows[ranks][tokens * hidden];
  for (int i = 0; i < tokens * hidden; ++i) rows[0][i] = rows[1][i] = narrow(10);
  ncclComm_t comms[ranks];
  tuttiMoe_t moes[ranks];
  tuttiMoeBuffers_t buffers[ranks];
  check(ncclCommInitAll(comms, ranks, NULL));

  check(ncclGroupStart());
  for (int r = 0; r < ranks; ++r) check(tuttiMoeCreate(comms[r], &shape, &moes[r]));
  check(ncclGroupEnd());

  check(ncclGroupStart());
  for (int r = 0; r < ranks; ++r) check(tuttiMoeDispatch(moes[r], rows[r], NULL, experts[r], weights, tokens, NULL));
  check(ncclGroupEnd());

  check(ncclGroupStart());
  for (int r = 0; r < ranks; ++r) {
    check(tuttiMoeGetBuffers(moes[r], &buffers[r]));
    run_experts(&buffers[r]);
    check(tuttiMoeCombine(moes[r], buffers[r].answers, rows[r], tokens, NULL));
  }
  check(ncclGroupEnd());

  check(ncclGroupStart());
  for (int r = 0; r < ranks; ++r) check(tuttiMoeDestroy(moes[r]));
  check(ncclGroupEnd());

  for (int r = 0; r < ranks; ++r) {
    printf("rank %d holds %g and %g\n", r, widen(rows[r][0]), widen(rows[r][hidden]));
    check(ncclCommDestroy(comms[r]));
  }
  return 0;
}
