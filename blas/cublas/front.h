/* What libcublas's files share. */
#ifndef HEDDLE_BLAS_CUBLAS_FRONT_H
#define HEDDLE_BLAS_CUBLAS_FRONT_H

#include "blas/api/cublas.h"
#include "blas/engine/call.h"

struct blas_handle {
    struct stream *stream;
    int device, pointer_mode;
    int atomics_mode, math_mode, sm_count_target; /* kept and reported back; they change nothing */
};

/* Gives each operand its type, for a routine whose name says them. */
void begin_call(struct call *call, const char *name, enum routine routine, enum data_type input,
                enum data_type output, enum data_type scalar);

/* Checks the call as cuBLAS documents, and queues it on the handle's stream. */
cublasStatus_t issue_call(cublasHandle_t handle, struct call *call);

#endif
