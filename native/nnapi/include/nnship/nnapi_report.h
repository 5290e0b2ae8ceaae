/* What this runtime tells beyond NNAPI: why a call failed, what runs where, and what it costs. */
#ifndef NNSHIP_NNAPI_REPORT_H
#define NNSHIP_NNAPI_REPORT_H

#include <android/NeuralNetworks.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Why this thread's latest failed call failed. It is valid until the next one fails. */
const char* Nnship_getLastError(void);

/* Whether a device ran any part of the execution's latest computation, which must have succeeded. */
int NnshipExecution_ranOn(const ANeuralNetworksExecution* execution, const ANeuralNetworksDevice* device,
                          bool* ran);

/* The rest need a finished compilation whose shapes and parameters are fixed. Strings last as long as it
 * does. An index past the end gives BAD_DATA. */

typedef struct NnshipPlacement {
    const char* type; /* such as "CONV_2D" */
    const char* device;
    uint32_t partition;
    const char* refusals; /* a line "DEVICE: reason" for each faster device that turned it down */
    uint32_t layerCount;  /* of its whole partition */
} NnshipPlacement;

/* Operations are numbered in the order that they were added. */
int NnshipCompilation_getPlacement(const ANeuralNetworksCompilation* compilation, uint32_t operation,
                                   NnshipPlacement* placement);

typedef struct NnshipLayer {
    const char* name; /* holds "TYPE:0:OPERATION" for each operation that it came from */
    const char* type;
} NnshipLayer;

/* A partition's layers, after Arm NN has optimised it. */
int NnshipCompilation_getLayer(const ANeuralNetworksCompilation* compilation, uint32_t partition,
                               uint32_t index, NnshipLayer* layer);

/* Arm NN's profiler grows with each execution, and other executions wait for a profiled one. */
int NnshipCompilation_startProfiling(ANeuralNetworksCompilation* compilation);
/* Stops the profiler of one partition, and passes its output to `receive`. It is empty unless Arm NN ran the
 * partition. */
int NnshipCompilation_finishProfiling(ANeuralNetworksCompilation* compilation, uint32_t partition,
                                      void (*receive)(void* context, const char* text), void* context);

#ifdef __cplusplus
}
#endif
#endif
