/* Every routine's entry point, from the description in api/routines.h. Each gathers its arguments
 * into a call, and issues that. */
#include "blas/cublas/front.h"

/* By the parameter's kind. */
#define STORE_SIZE(field, value) field = value;
#define STORE_STRIDE STORE_SIZE
#define STORE_OPTION STORE_SIZE
#define STORE_INPUT(field, value) field.address = (void *)value, field.is_given = true;
#define STORE_OUTPUT(field, value) STORE_INPUT(field, value) field.is_output = true;
#define STORE_INPUTS(field, value) STORE_INPUT(field, value) field.is_indirect = true;
#define STORE_OUTPUTS(field, value) STORE_OUTPUT(field, value) field.is_indirect = true;
#define STORE_REAL_INPUT(field, value) STORE_INPUT(field, value) field.type = real_type(field.type);
#define STORE_REAL_OUTPUT(field, value) \
    STORE_OUTPUT(field, value) field.type = real_type(field.type);
#define STORE_INDEX(field, value) \
    STORE_OUTPUT(field, value) field.type = CUDA_R_32I, call.has_wide_index = sizeof *value == 8;

#define STORE_PARAMETER(kind, name, field) STORE_##kind(call.field, name)
#define STORE_ARGUMENT(argument, ...) ARGUMENT_##argument(STORE_PARAMETER, ##__VA_ARGS__)

#define BODY(routine, signature, ...)                                           \
    {                                                                           \
        struct call call;                                                       \
        begin_call(&call, __func__, ROUTINE_##routine, __VA_ARGS__);            \
        SIGNATURE_##signature(STORE_ARGUMENT) return issue_call(handle, &call); \
    }
#define DEFINE_32(name, routine, signature, ...) \
    PROTOTYPE_32(name, signature) BODY(routine, signature, __VA_ARGS__)
#define DEFINE_64(name, routine, signature, ...) \
    PROTOTYPE_64(name, signature) BODY(routine, signature, __VA_ARGS__)

SINGLE_ENTRY_POINTS(DEFINE_32)
TWINNED_ENTRY_POINTS(DEFINE_32)
TWINNED_ENTRY_POINTS(DEFINE_64)
