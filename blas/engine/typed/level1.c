/* One piece of a level-1 call. What CBLAS lacks is a plain loop. */
#include HEDDLE_CBLAS_HEADER

#include "blas/engine/typed/precision.h"

/* By the real routine: with AVX-512, the scasum of OpenBLAS 0.3.21 counts some elements twice. */
static real sum_magnitudes(const struct vector_piece *piece) {
    __auto_type asum = HOST_BLAS(BY_PRECISION(cblas_sasum, cblas_dasum, cblas_sasum, cblas_dasum));
    const real *parts = piece->x;
    int n = piece->length, step = piece->x_step;
    if (!IS_COMPLEX)
        return asum(n, parts, step);
    if (step == 1)
        return asum(n, parts, 1) + asum(n, parts + n, 1);
    return asum(n, parts, 2 * step) + asum(n, parts + 1, 2 * step);
}

static void find_smallest(struct vector_piece *piece) {
    const element *x = piece->x;
    real smallest = magnitude(x[0]);
    for (int index = 1; index < piece->length; index++) {
        real size = magnitude(x[index * piece->x_step]);
        if (size < smallest) {
            smallest = size;
            piece->index = index;
        }
    }
    piece->value = smallest;
}

static void find_largest(struct vector_piece *piece) {
    size_t index = HOST_BLAS(BY_PRECISION(cblas_isamax, cblas_idamax, cblas_icamax, cblas_izamax))(
        piece->length, piece->x, piece->x_step);
    piece->index =
        (int)MIN_OF(index, (size_t)piece->length - 1); /* a NaN can send it past the end */
    piece->value = magnitude(((const element *)piece->x)[piece->index * piece->x_step]);
}

static element dot(enum routine routine, const struct vector_piece *piece) {
#if IS_COMPLEX
    /* OpenBLAS reads one stride past what it is given, so the last product is ours. */
    int64_t last = piece->length - 1, x_step = piece->x_step, y_step = piece->y_step;
    const element *x = piece->x, *y = piece->y;
    element sum = 0, last_x = x[MAX_OF(last * x_step, 0)], last_y = y[MAX_OF(last * y_step, 0)];
    if (last > 0)
        (routine == ROUTINE_DOTC ? CBLAS(dotc_sub)
                                 : CBLAS(dotu_sub))((int)last, x - MIN_OF(x_step, 0), (int)x_step,
                                                    y - MIN_OF(y_step, 0), (int)y_step, &sum);
    return sum + (routine == ROUTINE_DOTC ? (element)conj(last_x) : last_x) * last_y;
#else
    (void)routine;
    return CBLAS(dot)(piece->length, piece->x, piece->x_step, piece->y, piece->y_step);
#endif
}

/* A real factor scales each part alone. CBLAS takes a zero as "clear", which would lose a NaN. */
static void scale(const struct call *call, const struct vector_piece *piece) {
    element *x = piece->x, factor = (element)call->alpha_value;
    bool is_real = !is_complex(call->alpha.type);
    if (factor == 0) {
        for (int index = 0; index < piece->length; index++, x += piece->x_step)
            *x = is_real ? *x * (real)factor : *x * factor;
    } else if (is_real) {
        HOST_BLAS(BY_PRECISION(cblas_sscal, cblas_dscal, cblas_csscal, cblas_zdscal))(
            piece->length, (real)factor, x, piece->x_step);
    } else {
        CBLAS(scal)(piece->length, SCALAR(factor), x, piece->x_step);
    }
}

static void rotate(const struct call *call, const struct vector_piece *piece) {
    real cosine = (real)call->alpha_value;
    element sine = (element)call->beta_value;
#if IS_COMPLEX
    element *x = piece->x, *y = piece->y;
    x += piece->x_step < 0 ? (1 - piece->length) * piece->x_step : 0;
    y += piece->y_step < 0 ? (1 - piece->length) * piece->y_step : 0;
    for (int index = 0; index < piece->length; index++) {
        element old_x = x[index * piece->x_step], old_y = y[index * piece->y_step];
        x[index * piece->x_step] = cosine * old_x + sine * old_y;
        y[index * piece->y_step] = cosine * old_y - conjugate(sine) * old_x;
    }
#else
    real values[ROTM_VALUE_COUNT];
    if (call->routine == ROUTINE_ROT) {
        CBLAS(rot)(piece->length, piece->x, piece->x_step, piece->y, piece->y_step, cosine, sine);
    } else {
        heddle_blas_convert(values, ELEMENT_TYPE, call->rotation, CUDA_R_64F, ROTM_VALUE_COUNT);
        CBLAS(rotm)(piece->length, piece->x, piece->x_step, piece->y, piece->y_step, values);
    }
#endif
}

void TYPED(run_level1)(const struct call *call, struct vector_piece *piece) {
    const int n = piece->length, x_step = piece->x_step, y_step = piece->y_step;
    switch (call->routine) {
    case ROUTINE_IAMAX:
        find_largest(piece);
        break;
    case ROUTINE_IAMIN:
        find_smallest(piece);
        break;
    case ROUTINE_ASUM:
        piece->value = sum_magnitudes(piece);
        break;
    case ROUTINE_NRM2:
        piece->value = HOST_BLAS(BY_PRECISION(cblas_snrm2, cblas_dnrm2, cblas_scnrm2,
                                              cblas_dznrm2))(n, piece->x, x_step);
        break;
    case ROUTINE_DOTU:
    case ROUTINE_DOTC:
        piece->value = dot(call->routine, piece);
        break;
    case ROUTINE_SCAL:
        scale(call, piece);
        break;
    case ROUTINE_AXPY:
        CBLAS(axpy)(n, SCALAR(call->alpha_value), piece->x, x_step, piece->y, y_step);
        break;
    case ROUTINE_COPY:
        CBLAS(copy)(n, piece->x, x_step, piece->y, y_step);
        break;
    case ROUTINE_SWAP:
        CBLAS(swap)(n, piece->x, x_step, piece->y, y_step);
        break;
    default:
        rotate(call, piece);
    }
}
