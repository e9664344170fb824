/* cuBLASLt's products, epilogues and transforms. */
#include "tests/blas/reference.h"

static struct batch make_ordered(enum data_type type, enum storage storage, int op, int rows,
                                 int columns, int count) {
    bool is_plain = op == CUBLAS_OP_N;
    return make_batch((struct matrix){.type = type,
                                      .storage = storage,
                                      .rows = is_plain ? rows : columns,
                                      .columns = is_plain ? columns : rows},
                      count);
}

static struct batch make_column(enum data_type type, int length, int count) {
    return make_batch(
        (struct matrix){.type = type, .rows = length, .storage = STORED_VECTOR, .step = 1}, count);
}

static enum storage any_order(void) {
    return CHOOSE(STORED_FULL, STORED_BY_ROWS);
}

static const struct type_case {
    int compute;
    enum data_type scalar, input, output;
} type_cases[] = {
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
    {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
    {CUBLAS_COMPUTE_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_32F},
    /* From here on they take few epilogues or none, and then no vector of factors. */
    {CUBLAS_COMPUTE_32I, CUDA_R_32F, CUDA_R_8I, CUDA_R_8I},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_8I, CUDA_R_32F},
    {CUBLAS_COMPUTE_32I, CUDA_R_32I, CUDA_R_8I, CUDA_R_32I},
    {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
    {CUBLAS_COMPUTE_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F},
};
enum { TYPES_WITH_EPILOGUES = 5, TYPES_WITH_VECTORS = 7, FIRST_COMPLEX_TYPES = 8 };

struct problem {
    struct batch a, b, c, d;
    cublasLtMatmulDesc_t matmul;
    void *alpha, *beta;
};

static void expect_scaled_product(const struct problem *p, int index, const struct matrix *alphas,
                                  const struct matrix *betas) {
    const struct matrix *d = &p->d.items[index];
    struct matrix c = copy_matrix(&p->c.items[index]);
    expect_product(d, 1, &p->a.items[index % p->a.count], trial.op_a, &p->b.items[index],
                   trial.op_b, 0);
    for (int row = 0; row < trial.m; row++) {
        number alpha = alphas ? alphas->expected[row] : trial.alpha,
               beta = betas ? betas->expected[row] : trial.beta;
        for (int column = 0; column < trial.n; column++)
            expect_value(d, row, column,
                         alpha * value_of(d, CUBLAS_OP_N, row, column) +
                             (beta == 0 ? 0 : beta * value_of(&c, CUBLAS_OP_N, row, column)));
    }
}

/* Expects D = alpha op(A) op(B) + beta C, in a random layout and pointer mode. */
static struct problem make_problem(int type_index, enum storage output_order) {
    const struct type_case *types = &type_cases[type_index];
    bool is_complex = type_index >= FIRST_COMPLEX_TYPES;
    use_precision(is_complex ? PRECISION_C : PRECISION_S);
    if (random_below(20) == 0)
        trial.m = 1100, trial.n = 3, trial.k = 2;
    int count = CHOOSE(1, 1, 3), mode = random_below(type_index < TYPES_WITH_VECTORS ? 5 : 2);
    struct problem p = {
        .a = make_ordered(types->input,
                          is_complex && trial.op_a == CUBLAS_OP_C ? output_order : any_order(),
                          trial.op_a, trial.m, trial.k, CHOOSE(1, count)),
        .b = make_ordered(types->input,
                          is_complex && trial.op_b == CUBLAS_OP_C ? output_order : any_order(),
                          trial.op_b, trial.k, trial.n, count),
        .d = make_ordered(types->output, output_order, CUBLAS_OP_N, trial.m, trial.n, count),
        .matmul = make_matmul(types->compute, types->scalar)};
    p.c = random_below(2)
              ? p.d
              : make_ordered(types->output, output_order, CUBLAS_OP_N, trial.m, trial.n, count);
    SET_MATMUL(p.matmul, POINTER_MODE, int32_t, mode);

    bool has_alphas = mode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR,
         has_betas = mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    struct batch alphas =
        make_column(types->scalar, trial.m,
                    mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST ? count : 1);
    struct batch betas = make_column(types->scalar, trial.m, 1);
    SET_MATMUL(p.matmul, ALPHA_VECTOR_BATCH_STRIDE, int64_t, alphas.count > 1 ? alphas.stride : 0);
    trial.beta = mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO ? 0 : trial.beta;
    p.alpha = has_alphas ? alphas.all.data : make_scalar(types->scalar, trial.alpha);
    p.beta = has_betas ? betas.all.data : make_scalar(types->scalar, trial.beta);
    for (int index = 0; index < count; index++) {
        if (!has_betas)
            poison_if_unread(&p.c.items[index]);
        expect_scaled_product(&p, index, has_alphas ? &alphas.items[index % alphas.count] : NULL,
                              has_betas ? betas.items : NULL);
    }
    return p;
}

static void run_problem(const struct problem *p) {
    cublasLtHandle_t handle;
    EXPECT_SUCCESS(cublasLtCreate(&handle));
    bool is_indirect = p->a.count > 1 && random_below(2);
#define OPERAND(batch) \
    is_indirect ? (void *)p->batch.pointers : p->batch.all.data, make_layout(&p->batch, is_indirect)
    EXPECT_SUCCESS(cublasLtMatmul(handle, p->matmul, p->alpha, OPERAND(a), OPERAND(b), p->beta,
                                  OPERAND(c), OPERAND(d), NULL, NULL, 0, NULL));
    EXPECT_SUCCESS(cublasLtDestroy(handle));
    VERIFY(p->d.all);
    VERIFY(p->c.all);
}

START_TEST(matmul_in_each_order_and_pointer_mode) {
    for (begin_trials(); next_trial(80);) {
        struct problem p = make_problem(_i, any_order());
        run_problem(&p);
    }
}
END_TEST

static double gelu(double x) {
    return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
}

static double gelu_slope(double x) {
    const double nudge = 1e-5;
    return (gelu(x + nudge) - gelu(x - nudge)) / (2 * nudge);
}

enum activation { NO_ACTIVATION, RELU, GELU, RELU_GRADIENT, GELU_GRADIENT };
enum bias_use { NO_BIAS, ADDED, SUM_OF_D, SUM_OF_A, SUM_OF_B };

static const struct epilogue_case {
    unsigned epilogue;
    enum activation activation;
    enum bias_use bias;
    bool has_auxiliary;
} epilogue_cases[] = {
    {CUBLASLT_EPILOGUE_BIAS, NO_ACTIVATION, ADDED, false},
    {CUBLASLT_EPILOGUE_RELU, RELU, NO_BIAS, false},
    {CUBLASLT_EPILOGUE_RELU_BIAS, RELU, ADDED, false},
    {CUBLASLT_EPILOGUE_GELU, GELU, NO_BIAS, false},
    {CUBLASLT_EPILOGUE_GELU_BIAS, GELU, ADDED, false},
    {CUBLASLT_EPILOGUE_RELU_AUX, RELU, NO_BIAS, true},
    {CUBLASLT_EPILOGUE_RELU_AUX_BIAS, RELU, ADDED, true},
    {CUBLASLT_EPILOGUE_GELU_AUX, GELU, NO_BIAS, true},
    {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, GELU, ADDED, true},
    {CUBLASLT_EPILOGUE_DRELU, RELU_GRADIENT, NO_BIAS, true},
    {CUBLASLT_EPILOGUE_DRELU_BGRAD, RELU_GRADIENT, SUM_OF_D, true},
    {CUBLASLT_EPILOGUE_DGELU, GELU_GRADIENT, NO_BIAS, true},
    {CUBLASLT_EPILOGUE_DGELU_BGRAD, GELU_GRADIENT, SUM_OF_D, true},
    {CUBLASLT_EPILOGUE_BGRADA, NO_ACTIVATION, SUM_OF_A, false},
    {CUBLASLT_EPILOGUE_BGRADB, NO_ACTIVATION, SUM_OF_B, false},
};

static double expect_activation(const struct epilogue_case *epilogue,
                                const struct matrix *auxiliary, int row, int column, double x) {
    if (epilogue->activation == GELU_GRADIENT)
        return x * gelu_slope(creal(value_of(auxiliary, CUBLAS_OP_N, row, column)));
    if (epilogue->activation == GELU && epilogue->has_auxiliary)
        expect_value(auxiliary, row, column, x);
    if (epilogue->activation != RELU && epilogue->activation != RELU_GRADIENT)
        return epilogue->activation == GELU ? gelu(x) : x;
    int byte = (int)creal(value_of(auxiliary, CUBLAS_OP_N, row / 8, column)), bit = row % 8;
    if (epilogue->activation == RELU_GRADIENT)
        return byte >> bit & 1 ? x : 0;
    if (epilogue->has_auxiliary)
        expect_value(auxiliary, row / 8, column, (int8_t)((bit == 0 ? 0 : byte) | (x > 0) << bit));
    return fmax(x, 0);
}

static void expect_epilogue(const struct epilogue_case *epilogue, const struct problem *p,
                            int index, const struct matrix *bias, const struct matrix *auxiliary) {
    const struct matrix *d = &p->d.items[index];
    for (int row = 0; row < trial.m; row++) {
        double total = 0;
        for (int column = 0; column < trial.n; column++) {
            double x = creal(value_of(d, CUBLAS_OP_N, row, column) +
                             (epilogue->bias == ADDED ? bias->expected[row] : 0));
            x = expect_activation(epilogue, auxiliary, row, column, x);
            expect_value(d, row, column, x);
            total += x;
        }
        if (epilogue->bias == SUM_OF_D)
            bias->expected[row] = total;
    }
    for (int line = 0; line < bias->rows && epilogue->bias >= SUM_OF_A; line++) {
        bias->expected[line] = 0;
        for (int term = 0; term < trial.k; term++)
            bias->expected[line] +=
                epilogue->bias == SUM_OF_A
                    ? value_of(&p->a.items[index % p->a.count], trial.op_a, line, term)
                    : value_of(&p->b.items[index], trial.op_b, term, line);
    }
}

START_TEST(epilogues) {
    const struct epilogue_case *epilogue = &epilogue_cases[_i];
    bool is_plain = !epilogue->has_auxiliary && epilogue->bias <= ADDED;
    bool has_mask = epilogue->activation == RELU || epilogue->activation == RELU_GRADIENT;
    for (begin_trials(); next_trial(60);) {
        trial.m += trial.m == 0, trial.n += trial.n == 0;
        struct problem p = make_problem(trial.number % (TYPES_WITH_EPILOGUES + is_plain),
                                        is_plain ? any_order() : STORED_FULL);
        enum data_type type = p.d.all.type;
        struct batch bias = make_column(type == CUDA_R_8I ? CUDA_R_32F : type,
                                        epilogue->bias == SUM_OF_B ? trial.n : trial.m, p.d.count);
        struct matrix shape = {.type = type, .rows = ROUND_UP(trial.m, 8), .columns = trial.n};
        if (has_mask)
            shape = (struct matrix){.type = CUDA_R_8I,
                                    .rows = ROUND_UP(trial.m, 128) / 8,
                                    .columns = trial.n,
                                    .range = 128};
        shape.step = shape.rows;
        shape.columns *= p.d.count;
        struct matrix auxiliary = make_matrix(shape);
        SET_MATMUL(p.matmul, EPILOGUE, uint32_t, epilogue->epilogue);
        SET_MATMUL(p.matmul, BIAS_POINTER, void *, bias.all.data);
        SET_MATMUL(p.matmul, BIAS_BATCH_STRIDE, int64_t, bias.stride);
        SET_MATMUL(p.matmul, EPILOGUE_AUX_POINTER, void *, auxiliary.data);
        SET_MATMUL(p.matmul, EPILOGUE_AUX_LD, int64_t, shape.step *(has_mask ? 8 : 1));
        SET_MATMUL(p.matmul, EPILOGUE_AUX_BATCH_STRIDE, int64_t,
                   shape.step *trial.n *(has_mask ? 8 : 1));
        for (int index = 0; index < p.d.count; index++) {
            struct matrix part = auxiliary;
            part.expected += index * shape.step * trial.n;
            expect_epilogue(epilogue, &p, index, &bias.items[index], &part);
        }
        if (!has_mask && epilogue->activation != NO_ACTIVATION)
            trial.tolerance = type == CUDA_R_64F ? 1e-7 : type == CUDA_R_32F ? 1e-4 : 0x1p-7;
        run_problem(&p);
        VERIFY(bias.all);
        VERIFY(auxiliary);
    }
}
END_TEST

START_TEST(gelu_is_accurate_over_the_whole_range) {
    enum { COUNT = 4000 };
    for (begin_trials(); next_trial(1);) {
        trial.op_a = trial.op_b = CUBLAS_OP_N;
        struct problem p = {make_column(CUDA_R_32F, COUNT, 1),
                            make_column(CUDA_R_32F, 1, 1),
                            .d = make_column(CUDA_R_32F, COUNT, 1),
                            make_matmul(CUBLAS_COMPUTE_32F, CUDA_R_32F),
                            make_scalar(CUDA_R_32F, 1),
                            make_scalar(CUDA_R_32F, 0)};
        p.a.all.step = p.d.all.step = COUNT;
        p.c = p.d;
        set_value(p.b.items, 0, 0, 1);
        SET_MATMUL(p.matmul, EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_GELU);
        for (int row = 0; row < COUNT; row++) {
            set_value(p.a.items, row, 0,
                      row < 256 ? ldexp(row % 2 ? 1 : -1, row / 2) : (row - 2000) / 150.0);
            expect_value(p.d.items, row, 0, gelu(creal(p.a.all.expected[row])));
        }
        trial.tolerance = 2e-7;
        run_problem(&p);
    }
}
END_TEST

START_TEST(a_leading_dimension_of_zero_repeats_c) {
    for (begin_trials(); next_trial(40);) {
        struct problem p = make_problem(trial.number % TYPES_WITH_EPILOGUES, any_order());
        const struct type_case *types = &type_cases[trial.number % TYPES_WITH_EPILOGUES];
        trial.beta = 2;
        p.c =
            make_ordered(types->output, p.d.all.storage, CUBLAS_OP_N, trial.m, trial.n, p.d.count);
        p.alpha = make_scalar(types->scalar, trial.alpha);
        p.beta = make_scalar(types->scalar, trial.beta);
        SET_MATMUL(p.matmul, POINTER_MODE, int32_t, CUBLASLT_POINTER_MODE_HOST);
        for (int index = 0; index < p.d.count; index++) {
            p.c.all.step = p.c.items[index].step = 0;
            expect_scaled_product(&p, index, NULL, NULL);
        }
        run_problem(&p);
    }
}
END_TEST

START_TEST(transforms) {
    for (begin_trials(); next_trial(400);) {
#define ANY_TYPE                                     \
    (trial.is_complex                                \
         ? CHOOSE(CUDA_C_32F, CUDA_C_64F, CUDA_C_8I) \
         : CHOOSE(CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_16BF, CUDA_R_8I, CUDA_R_32I))
        int count = CHOOSE(1, 3);
        enum data_type scale_type = trial.is_complex ? (int)trial.type : ANY_TYPE;
        struct batch a = make_ordered(ANY_TYPE, any_order(), trial.op_a, trial.m, trial.n, count);
        struct batch b = make_ordered(ANY_TYPE, any_order(), trial.op_b, trial.m, trial.n, count);
        struct batch c = make_ordered(ANY_TYPE, any_order(), CUBLAS_OP_N, trial.m, trial.n, count);
        cublasLtHandle_t handle;
        cublasLtMatrixTransformDesc_t transform;
        EXPECT_SUCCESS(cublasLtCreate(&handle));
        EXPECT_SUCCESS(cublasLtMatrixTransformDescCreate(&transform, scale_type));
        const int32_t values[] = {scale_type, trial.has_device_scalars, trial.op_a, trial.op_b};
        for (int attribute = 0; attribute <= CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB; attribute++)
            EXPECT_SUCCESS(cublasLtMatrixTransformDescSetAttribute(
                transform, attribute, &values[attribute], sizeof(int32_t)));
        bool has_b = trial.beta != 0;
        EXPECT_SUCCESS(cublasLtMatrixTransform(
            handle, transform, make_scalar(scale_type, trial.alpha), a.all.data,
            make_layout(&a, false), make_scalar(scale_type, trial.beta), has_b ? b.all.data : NULL,
            has_b ? make_layout(&b, false) : NULL, c.all.data, make_layout(&c, false), NULL));
        EXPECT_SUCCESS(cublasLtMatrixTransformDescDestroy(transform));
        EXPECT_SUCCESS(cublasLtDestroy(handle));
        for (int index = 0; index < count; index++)
            for (int column = 0; column < trial.n; column++)
                for (int row = 0; row < trial.m; row++)
                    expect_value(&c.items[index], row, column,
                                 trial.alpha * value_of(&a.items[index], trial.op_a, row, column) +
                                     trial.beta *
                                         value_of(&b.items[index], trial.op_b, row, column));
        VERIFY(c.all);
    }
}
END_TEST

void add_matmul_tests(Suite *suite) {
    ADD_TABLE_TEST(suite, matmul_in_each_order_and_pointer_mode, type_cases);
    ADD_TABLE_TEST(suite, epilogues, epilogue_cases);
    ADD_TEST(suite, gelu_is_accurate_over_the_whole_range);
    ADD_TEST(suite, a_leading_dimension_of_zero_repeats_c);
    ADD_TEST(suite, transforms);
}
