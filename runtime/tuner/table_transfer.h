/* How libnccl-tuner-tutti.so hands a table to libtutti.so. Text lasts as long as the call that passes it. */
#ifndef TUTTI_TUNER_TABLE_TRANSFER_H
#define TUTTI_TUNER_TABLE_TRANSFER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Libraries, collectives and protocols are numbered as in models/kinds.hpp. */
struct TuttiTableHead {
  int library;
  const char* topology;
  const char* device;
  int gpus_per_node;
  int nodes_per_domain;
  int shares_device;
  int direct;
};

struct TuttiTableRange {
  uint64_t from;
  uint64_t to;
  const char* algorithm;
  int protocol;
  int channels;
  uint64_t chunk;
  const char* reason;
};

/* A section belongs to the job before it, and a range to the section before it. A problem ends the table. */
struct TuttiTableReceiver {
  void (*head)(void* context, const struct TuttiTableHead* head);
  void (*job)(void* context, int ranks, int nodes, int domains);
  void (*section)(void* context, int collective);
  void (*range)(void* context, const struct TuttiTableRange* range);
  void (*problem)(void* context, const char* message);
};

/* The number in its name rises with each change to this file, so that two builds cannot misread each other. */
__attribute__((visibility("default"))) void tuttiTunerReadTable1(const char* path,
                                                                 const struct TuttiTableReceiver* receiver,
                                                                 void* context);

#ifdef __cplusplus
}
#endif

#endif
