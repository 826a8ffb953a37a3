/* What libnccl-tuner-tutti.so exports for `tutti check` and `tutti bench`, which load it beside NCCL. */
#ifndef TUTTI_TUNER_CONTROL_H
#define TUTTI_TUNER_CONTROL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Later calls of all of this process's communicators run this way, whatever a table says. The names are those of
 * `--algo` and `--proto`, and 0 leaves a number to NCCL. With a NULL algorithm, NCCL chooses alone. */
void tuttiTunerForce(const char* algorithm, const char* protocol, int channels, size_t chunk);

/* Whether, since tuttiTunerForce, NCCL has asked the plugin, and had that algorithm and protocol each time. */
int tuttiTunerWasObeyed(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
