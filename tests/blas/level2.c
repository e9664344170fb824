/* Level 2, in each storage scheme. */
#include "tests/blas/reference.h"

#define TRIANGLE trial.fill, trial.op_a, trial.diagonal
#define AXBY(...) ALPHA, __VA_ARGS__, WITH_STEP(x), BETA, WITH_STEP(y)

static struct matrix make_square(enum structure structure, enum storage storage) {
    bool is_upper = trial.fill == CUBLAS_FILL_MODE_UPPER;
    return MATRIX(trial.type, .rows = trial.n, .columns = trial.n, .structure = structure,
                  .storage = storage, .lower_bands = is_upper ? 0 : trial.k,
                  .upper_bands = is_upper ? trial.k : 0);
}

START_TEST(general_products) {
    for (begin_trials(); next_trial(600);) {
        int lower = random_below(4), upper = random_below(6);
        struct matrix a = MATRIX(trial.type, .rows = trial.m, .columns = trial.n,
                                 .storage = CHOOSE(STORED_FULL, STORED_BANDED),
                                 .lower_bands = lower, .upper_bands = upper);
        bool is_plain = trial.op_a == CUBLAS_OP_N;
        struct matrix x = make_vector(trial.type, is_plain ? trial.n : trial.m);
        struct matrix y = make_vector(trial.type, is_plain ? trial.m : trial.n);
        poison_if_unread(&y);
        if (a.storage == STORED_FULL)
            CALL(gemv_v2, trial.op_a, trial.m, trial.n, AXBY(WITH_STEP(a)));
        else
            CALL(gbmv_v2, trial.op_a, trial.m, trial.n, lower, upper, AXBY(WITH_STEP(a)));
        if (x.rows != 0) /* or else y isn't even scaled */
            expect_product(&y, trial.alpha, &a, trial.op_a, &x, CUBLAS_OP_N, trial.beta);
        VERIFY(y);
    }
}
END_TEST

START_TEST(symmetric_and_hermitian_products) {
    for (begin_trials(); next_trial(600);) {
        bool is_symmetric = random_below(4) == 0;
        struct matrix a =
            is_symmetric
                ? make_square(SYMMETRIC, STORED_FULL)
                : make_square(HERMITIAN, CHOOSE(STORED_FULL, STORED_BANDED, STORED_PACKED));
        struct matrix x = make_vector(trial.type, trial.n), y = make_vector(trial.type, trial.n);
        poison_if_unread(&y);
        if (is_symmetric)
            CALL(symv_v2, trial.fill, trial.n, AXBY(WITH_STEP(a)));
        else if (a.storage == STORED_FULL)
            CALL_EITHER(symv_v2, hemv_v2, trial.fill, trial.n, AXBY(WITH_STEP(a)));
        else if (a.storage == STORED_BANDED)
            CALL_EITHER(sbmv_v2, hbmv_v2, trial.fill, trial.n, trial.k, AXBY(WITH_STEP(a)));
        else
            CALL_EITHER(spmv_v2, hpmv_v2, trial.fill, trial.n, AXBY(a.data));
        expect_product(&y, trial.alpha, &a, CUBLAS_OP_N, &x, CUBLAS_OP_N, trial.beta);
        VERIFY(y);
    }
}
END_TEST

START_TEST(a_triangular_solve_undoes_the_product) {
    for (begin_trials(); next_trial(600);) {
        struct matrix a =
            make_square(TRIANGULAR, CHOOSE(STORED_FULL, STORED_BANDED, STORED_PACKED));
        make_solvable(&a);
        struct matrix x = make_vector(trial.type, trial.n), original = copy_matrix(&x);
        if (a.storage == STORED_FULL)
            CALL(trmv_v2, TRIANGLE, trial.n, WITH_STEP(a), WITH_STEP(x));
        else if (a.storage == STORED_BANDED)
            CALL(tbmv_v2, TRIANGLE, trial.n, trial.k, WITH_STEP(a), WITH_STEP(x));
        else
            CALL(tpmv_v2, TRIANGLE, trial.n, a.data, WITH_STEP(x));
        expect_product(&x, 1, &a, trial.op_a, &original, CUBLAS_OP_N, 0);
        VERIFY(x);

        if (a.storage == STORED_FULL)
            CALL(trsv_v2, TRIANGLE, trial.n, WITH_STEP(a), WITH_STEP(x));
        else if (a.storage == STORED_BANDED)
            CALL(tbsv_v2, TRIANGLE, trial.n, trial.k, WITH_STEP(a), WITH_STEP(x));
        else
            CALL(tpsv_v2, TRIANGLE, trial.n, a.data, WITH_STEP(x));
        x.expected = original.expected;
        VERIFY(x);
    }
}
END_TEST

START_TEST(general_updates) {
    for (begin_trials(); next_trial(300);) {
        struct matrix a = make_operand(trial.type, CUBLAS_OP_N, trial.m, trial.n);
        struct matrix x = make_vector(trial.type, trial.m), y = make_vector(trial.type, trial.n);
        int op = CHOOSE(CUBLAS_OP_T, CUBLAS_OP_C);
        if (op == CUBLAS_OP_T)
            CALL_EITHER(ger_v2, geru_v2, trial.m, trial.n, ALPHA, WITH_STEP(x), WITH_STEP(y),
                        WITH_STEP(a));
        else
            CALL_EITHER(ger_v2, gerc_v2, trial.m, trial.n, ALPHA, WITH_STEP(x), WITH_STEP(y),
                        WITH_STEP(a));
        expect_product(&a, trial.alpha, &x, CUBLAS_OP_N, &y, op, 1);
        VERIFY(a);
    }
}
END_TEST

START_TEST(symmetric_updates) {
    for (begin_trials(); next_trial(200);) {
        struct matrix a = make_square(SYMMETRIC, STORED_FULL);
        struct matrix x = make_vector(trial.type, trial.n), y = make_vector(trial.type, trial.n);
        CALL(syr_v2, trial.fill, trial.n, ALPHA, WITH_STEP(x), WITH_STEP(a));
        CALL(syr2_v2, trial.fill, trial.n, BETA, WITH_STEP(x), WITH_STEP(y), WITH_STEP(a));
        expect_product(&a, trial.alpha, &x, CUBLAS_OP_N, &x, CUBLAS_OP_T, 1);
        expect_product(&a, trial.beta, &x, CUBLAS_OP_N, &y, CUBLAS_OP_T, 1);
        expect_product(&a, trial.beta, &y, CUBLAS_OP_N, &x, CUBLAS_OP_T, 1);
        VERIFY(a);
    }
}
END_TEST

START_TEST(hermitian_updates) {
    for (begin_trials(); next_trial(400);) {
        struct matrix a = make_square(HERMITIAN, CHOOSE(STORED_FULL, STORED_PACKED));
        struct matrix x = make_vector(trial.type, trial.n), y = make_vector(trial.type, trial.n);
        for (int index = 0; index < trial.n; index++)
            set_value(&a, index, index, index);
        if (a.storage == STORED_FULL) {
            CALL_EITHER(syr_v2, her_v2, trial.fill, trial.n, REAL_ALPHA, WITH_STEP(x),
                        WITH_STEP(a));
            CALL_EITHER(syr2_v2, her2_v2, trial.fill, trial.n, BETA, WITH_STEP(x), WITH_STEP(y),
                        WITH_STEP(a));
        } else {
            CALL_EITHER(spr_v2, hpr_v2, trial.fill, trial.n, REAL_ALPHA, WITH_STEP(x), a.data);
            CALL_EITHER(spr2_v2, hpr2_v2, trial.fill, trial.n, BETA, WITH_STEP(x), WITH_STEP(y),
                        a.data);
        }
        expect_product(&a, trial.alpha, &x, CUBLAS_OP_N, &x, CUBLAS_OP_C, 1);
        expect_product(&a, trial.beta, &x, CUBLAS_OP_N, &y, CUBLAS_OP_C, 1);
        expect_product(&a, conj(trial.beta), &y, CUBLAS_OP_N, &x, CUBLAS_OP_C, 1);
        VERIFY(a);
    }
}
END_TEST

START_TEST(triangles_pack_and_unpack) {
    for (begin_trials(); next_trial(60);) {
        struct matrix full = make_square(SYMMETRIC, STORED_FULL),
                      packed = make_square(SYMMETRIC, STORED_PACKED);
        struct matrix unpacked = make_square(SYMMETRIC, STORED_FULL);
        CALL_WITHOUT_TWIN(trttp, trial.fill, trial.n, WITH_STEP(full), packed.data);
        CALL_WITHOUT_TWIN(tpttr, trial.fill, trial.n, packed.data, WITH_STEP(unpacked));
        for (int column = 0; column < trial.n; column++) {
            for (int row = 0; row < trial.n; row++) {
                expect_value(&packed, row, column, value_of(&full, CUBLAS_OP_N, row, column));
                expect_value(&unpacked, row, column, value_of(&full, CUBLAS_OP_N, row, column));
            }
        }
        VERIFY(packed);
        VERIFY(unpacked);
    }
}
END_TEST

#define BATCHED_GEMV(form) \
    trial.op_a, trial.m, trial.n, ALPHA, form(a), form(x), BETA, form(y), count

START_TEST(batched_products) {
    static const enum data_type mixes[][2] = {{CUDA_R_16F, CUDA_R_16F},
                                              {CUDA_R_16F, CUDA_R_32F},
                                              {CUDA_R_16BF, CUDA_R_16BF},
                                              {CUDA_R_16BF, CUDA_R_32F}};
    for (begin_trials(); next_trial(600);) {
        bool is_mixed = random_below(2), is_strided = random_below(2),
             is_plain = trial.op_a == CUBLAS_OP_N;
        int mix = trial.precision, count = CHOOSE(0, 1, 5);
        if (is_mixed)
            use_precision(PRECISION_S);
        enum data_type input = is_mixed ? mixes[mix][0] : trial.type,
                       output = is_mixed ? mixes[mix][1] : trial.type;
        struct batch a =
            make_batch((struct matrix){.type = input, .rows = trial.m, .columns = trial.n}, count);
        struct batch x = make_batch((struct matrix){.type = input,
                                                    .rows = is_plain ? trial.n : trial.m,
                                                    .storage = STORED_VECTOR},
                                    count);
        struct batch y = make_batch((struct matrix){.type = output,
                                                    .rows = is_plain ? trial.m : trial.n,
                                                    .storage = STORED_VECTOR},
                                    count);
        for (int index = 0; index < count && x.all.rows != 0; index++) {
            poison_if_unread(&y.items[index]);
            expect_product(&y.items[index], trial.alpha, &a.items[index], trial.op_a,
                           &x.items[index], CUBLAS_OP_N, trial.beta);
        }
        trial.precision = mix;
        if (is_mixed && is_strided)
            CALL_ONE_OF(HSHgemvStridedBatched, HSSgemvStridedBatched, TSTgemvStridedBatched,
                        TSSgemvStridedBatched, BATCHED_GEMV(STRIDED));
        else if (is_mixed)
            CALL_ONE_OF(HSHgemvBatched, HSSgemvBatched, TSTgemvBatched, TSSgemvBatched,
                        BATCHED_GEMV(INDIRECT));
        else if (is_strided)
            CALL(gemvStridedBatched, BATCHED_GEMV(STRIDED));
        else
            CALL(gemvBatched, BATCHED_GEMV(INDIRECT));
        VERIFY(y.all);
    }
}
END_TEST

void add_level2_tests(Suite *suite) {
    ADD_TEST(suite, general_products);
    ADD_TEST(suite, symmetric_and_hermitian_products);
    ADD_TEST(suite, a_triangular_solve_undoes_the_product);
    ADD_TEST(suite, general_updates);
    ADD_TEST(suite, symmetric_updates);
    ADD_TEST(suite, hermitian_updates);
    ADD_TEST(suite, triangles_pack_and_unpack);
    ADD_TEST(suite, batched_products);
}
