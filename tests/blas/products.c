/* GEMM in all its forms and types. */
#include "tests/blas/reference.h"

enum form { FORM_SINGLE, FORM_INDIRECT, FORM_STRIDED };

struct problem {
    enum form form;
    struct batch a, b, c;
    void *alpha, *beta;
};

static struct batch make_inputs(enum data_type type, int op, int rows, int columns, int count) {
    bool is_plain = op == CUBLAS_OP_N;
    return make_batch((struct matrix){.type = type,
                                      .rows = is_plain ? rows : columns,
                                      .columns = is_plain ? columns : rows,
                                      .range = type == CUDA_R_8I && trial.k < 300 ? 128 : 3},
                      count);
}

/* Now and then one extent is past each size at which the kernels change or cut the work up. */
static struct problem make_problem(enum data_type input, enum data_type output,
                                   enum data_type scalar) {
    int stretch = random_below(24);
    trial.m = stretch == 0 ? 1030 : stretch == 1 ? 100 : MIN_OF(trial.m, stretch < 5 ? 13 : 35);
    trial.n = stretch == 2 ? 260 : MIN_OF(trial.n, stretch < 5 ? 8 : 35);
    trial.k = stretch == 3 ? 2051 : stretch == 4 ? 299 : MIN_OF(trial.k, stretch < 5 ? 17 : 35);
    struct problem problem = {.form = random_below(3),
                              .alpha = make_scalar(scalar, trial.alpha),
                              .beta = make_scalar(scalar, trial.beta)};
    int count = problem.form == FORM_SINGLE ? 1 : CHOOSE(0, 1, 2, 3);
    problem.a = make_inputs(input, trial.op_a, trial.m, trial.k, count);
    problem.b = make_inputs(input, trial.op_b, trial.k, trial.n, count);
    problem.c = make_inputs(output, CUBLAS_OP_N, trial.m, trial.n, count);
    if (random_below(4) == 0 && problem.form == FORM_STRIDED)
        problem.b.stride = 0;
    for (int index = 0; index < count; index++) {
        poison_if_unread(&problem.c.items[index]);
        expect_product(&problem.c.items[index], trial.alpha, &problem.a.items[index], trial.op_a,
                       &problem.b.items[problem.b.stride == 0 ? 0 : index], trial.op_b, trial.beta);
    }
    return problem;
}

#define SINGLE(batch) WITH_STEP((batch).all)
#define SINGLE_EX(batch) (batch).all.data, (batch).all.type, (batch).all.step
#define STRIDED_EX(batch) SINGLE_EX(batch), (batch).stride
#define INDIRECT_EX(batch) (batch).pointers, (batch).all.type, (batch).all.step
#define GEMM(form)                                                                            \
    trial.op_a, trial.op_b, trial.m, trial.n, trial.k, p.alpha, form(p.a), form(p.b), p.beta, \
        form(p.c)

START_TEST(gemm_in_each_precision) {
    for (begin_trials(); next_trial(600);) {
        struct problem p = make_problem(trial.type, trial.type, trial.type);
        bool is_3m = trial.is_complex && random_below(3) == 0;
        if (p.form == FORM_SINGLE && is_3m)
            CALL_COMPLEX(gemm3m, GEMM(SINGLE));
        else if (p.form == FORM_SINGLE)
            CALL(gemm_v2, GEMM(SINGLE));
        else if (p.form == FORM_INDIRECT && is_3m && trial.precision == PRECISION_C)
            CALL_ONLY(Cgemm3mBatched, GEMM(INDIRECT), p.c.count);
        else if (p.form == FORM_INDIRECT)
            CALL(gemmBatched, GEMM(INDIRECT), p.c.count);
        else if (is_3m && trial.precision == PRECISION_C)
            CALL_ONLY(Cgemm3mStridedBatched, GEMM(STRIDED), p.c.count);
        else
            CALL(gemmStridedBatched, GEMM(STRIDED), p.c.count);
        VERIFY(p.c.all);
    }
}
END_TEST

START_TEST(hgemm) {
    for (begin_trials(); next_trial(100);) {
        use_precision(PRECISION_S);
        struct problem p = make_problem(CUDA_R_16F, CUDA_R_16F, CUDA_R_16F);
        if (p.form == FORM_SINGLE)
            CALL_ONLY(Hgemm, GEMM(SINGLE));
        else if (p.form == FORM_INDIRECT)
            CALL_ONLY(HgemmBatched, GEMM(INDIRECT), p.c.count);
        else
            CALL_ONLY(HgemmStridedBatched, GEMM(STRIDED), p.c.count);
        VERIFY(p.c.all);
    }
}
END_TEST

/* The table of cublasGemmEx's documentation. */
static const struct type_case {
    int compute;
    enum data_type scalar, input, output;
} type_cases[] = {
    {CUBLAS_COMPUTE_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},
    {CUBLAS_COMPUTE_32I, CUDA_R_32I, CUDA_R_8I, CUDA_R_32I},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_8I, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F_PEDANTIC, CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_8I, CUDA_C_32F},
    {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
    {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
    {CUBLAS_COMPUTE_64F_PEDANTIC, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F},
};

START_TEST(gemm_ex_in_each_combination_of_types) {
    const struct type_case *types = &type_cases[_i];
    for (begin_trials(); next_trial(types->input == CUDA_R_8I ? 200 : 60);) {
        use_precision(types->scalar == CUDA_C_32F || types->scalar == CUDA_C_64F ? PRECISION_C
                                                                                 : PRECISION_S);
        struct problem p = make_problem(types->input, types->output, types->scalar);
        int algorithm = CHOOSE(CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DEFAULT_TENSOR_OP);
        if (p.form == FORM_INDIRECT)
            CALL_ONLY(GemmBatchedEx, GEMM(INDIRECT_EX), p.c.count, types->compute, algorithm);
        else if (p.form == FORM_STRIDED)
            CALL_ONLY(GemmStridedBatchedEx, GEMM(STRIDED_EX), p.c.count, types->compute, algorithm);
        else if (types->scalar == CUDA_R_32F && random_below(2))
            CALL_ONLY(SgemmEx, GEMM(SINGLE_EX));
        else if (types->scalar == CUDA_C_32F && random_below(2))
            CALL_ONLY(CgemmEx, GEMM(SINGLE_EX));
        else if (types->scalar == CUDA_C_32F && random_below(2))
            CALL_ONLY(Cgemm3mEx, GEMM(SINGLE_EX));
        else
            CALL_ONLY(GemmEx, GEMM(SINGLE_EX), types->compute, algorithm);
        VERIFY(p.c.all);
    }
}
END_TEST

START_TEST(a_large_half_matrix_times_a_few_columns) {
    for (begin_trials(); next_trial(8);) {
        use_precision(PRECISION_S);
        enum data_type input = CHOOSE(CUDA_R_16F, CUDA_R_16BF);
        struct matrix a = make_operand(input, trial.op_a, 530, 540),
                      b = make_operand(input, trial.op_b, 540, 2);
        struct matrix c = make_operand(CHOOSE(input, CUDA_R_32F), CUBLAS_OP_N, 530, 2);
        poison_if_unread(&c);
        CALL_ONLY(SgemmEx, trial.op_a, trial.op_b, 530, 2, 540, ALPHA, a.data, input, a.step,
                  b.data, input, b.step, BETA, c.data, c.type, c.step);
        expect_product(&c, trial.alpha, &a, trial.op_a, &b, trial.op_b, trial.beta);
        VERIFY(c);
    }
}
END_TEST

/* Their f32 copies take over 32 MiB: the second reuses the first's memory, and the third outgrows
 * it. */
START_TEST(large_products_follow_each_other) {
    for (begin_trials(); next_trial(3);) {
        enum { SIDE = 33 };
        const int k = trial.number == 3 ? 140000 : 130000;
        const _Float16 value = (_Float16)trial.number;
        _Float16 *a = allocate_for_trial(SIDE * k * sizeof *a);
        for (int index = 0; index < SIDE * k; index++)
            a[index] = value;
        struct matrix c = make_operand(CUDA_R_32F, CUBLAS_OP_N, SIDE, SIDE);
        CALL_ONLY(SgemmEx, CUBLAS_OP_N, CUBLAS_OP_T, SIDE, SIDE, k, make_scalar(CUDA_R_32F, 1), a,
                  CUDA_R_16F, SIDE, a, CUDA_R_16F, SIDE, make_scalar(CUDA_R_32F, 0), c.data, c.type,
                  c.step);
        for (int index = 0; index < SIDE * SIDE; index++)
            expect_value(&c, index % SIDE, index / SIDE, k * trial.number * trial.number);
        VERIFY(c);
    }
}
END_TEST

/* f32 holds neither of the sums, and pairs of -128 overflow the 16 bits of some instructions. */
START_TEST(int8_sums_are_exact) {
    enum { TERMS = 70000 };
    for (begin_trials(); next_trial(1);) {
        int8_t *a = memset(allocate_for_trial(TERMS), -128, TERMS),
               *b = allocate_for_trial(2 * TERMS);
        memset(b, -128, TERMS);
        memset(b + TERMS, 127, TERMS);
        a[0] = b[0] = b[TERMS] = 1;
        struct matrix c = MATRIX(CUDA_R_32I, .rows = 1, .columns = 2);
        CALL_ONLY(GemmEx, CUBLAS_OP_T, CUBLAS_OP_N, 1, 2, TERMS, &(int){1}, a, CUDA_R_8I, TERMS, b,
                  CUDA_R_8I, TERMS, &(int){0}, c.data, CUDA_R_32I, c.step, CUBLAS_COMPUTE_32I,
                  CUBLAS_GEMM_DEFAULT);
        expect_value(&c, 0, 0, 1 + (TERMS - 1) * 128 * 128);
        expect_value(&c, 0, 1, 1 - (TERMS - 1) * 128 * 127);
        VERIFY(c);
    }
}
END_TEST

/* Multiplying by 1.0009765625 (1 + 2^-10) or 1.0078125 (1 + 2^-7) meets ties, overflow and
 * subnormals. */
START_TEST(every_half_is_widened_and_rounded_to_nearest_even) {
    enum { COUNT = 1 << 16 };
    for (begin_trials(); next_trial(2);) {
        enum data_type type = trial.number == 1 ? CUDA_R_16F : CUDA_R_16BF;
        float factor = trial.number == 1 ? 1 + 0x1p-10F : 1 + 0x1p-7F;
        struct matrix a = MATRIX(type, .rows = COUNT, .columns = 1), c = copy_matrix(&a);
        for (int bits = 0; bits < COUNT; bits++) {
            bool is_tiny_bfloat16 = type == CUDA_R_16BF && (bits & 0x7f80) == 0;
            ((uint16_t *)a.data)[bits] = is_tiny_bfloat16 ? 0 : bits;
            expect_value(&c, bits, 0, factor * creal(load_number(a.data, type, bits)));
        }
        CALL_ONLY(SgemmEx, CUBLAS_OP_N, CUBLAS_OP_N, COUNT, 1, 1, &factor, a.data, type, a.step,
                  make_scalar(type, 1), type, 1, &(float){0}, c.data, type, c.step);
        VERIFY(c);
    }
}
END_TEST

START_TEST(inputs_may_be_missing_where_alpha_is_zero) {
    for (begin_trials(); next_trial(32);) {
        struct matrix c = make_operand(trial.type, CUBLAS_OP_N, trial.m, trial.n),
                      none = {.columns = 0};
        trial.alpha = 0;
        CALL(gemm_v2, CUBLAS_OP_N, CUBLAS_OP_N, trial.m, trial.n, 50, ALPHA, NULL, 50, NULL, 50,
             BETA, WITH_STEP(c));
        expect_product(&c, 0, &none, CUBLAS_OP_N, &none, CUBLAS_OP_N, trial.beta);
        VERIFY(c);
    }
}
END_TEST

void add_product_tests(Suite *suite) {
    ADD_TEST(suite, gemm_in_each_precision);
    ADD_TEST(suite, hgemm);
    ADD_TABLE_TEST(suite, gemm_ex_in_each_combination_of_types, type_cases);
    ADD_TEST(suite, a_large_half_matrix_times_a_few_columns);
    ADD_TEST(suite, large_products_follow_each_other);
    ADD_TEST(suite, int8_sums_are_exact);
    ADD_TEST(suite, every_half_is_widened_and_rounded_to_nearest_even);
    ADD_TEST(suite, inputs_may_be_missing_where_alpha_is_zero);
}
