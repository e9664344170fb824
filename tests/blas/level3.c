/* Level 3, but for the general products. */
#include "tests/blas/reference.h"

#define SOLVE trial.side, trial.fill, trial.op_a, trial.diagonal, trial.m, trial.n, ALPHA
#define RANK_K trial.fill, trial.op_a, trial.n, trial.k

static struct matrix shape_of_side(enum structure structure) {
    int size = trial.side == CUBLAS_SIDE_LEFT ? trial.m : trial.n;
    return (struct matrix){
        .type = trial.type, .rows = size, .columns = size, .structure = structure};
}

static void expect_sided_product(const struct matrix *out, number alpha, const struct matrix *a,
                                 int op, const struct matrix *b, number beta) {
    if (trial.side == CUBLAS_SIDE_LEFT)
        expect_product(out, alpha, a, op, b, CUBLAS_OP_N, beta);
    else
        expect_product(out, alpha, b, CUBLAS_OP_N, a, op, beta);
}

static struct matrix make_general(void) {
    return make_operand(trial.type, CUBLAS_OP_N, trial.m, trial.n);
}

START_TEST(symm_and_hemm) {
    for (begin_trials(); next_trial(300);) {
        struct matrix a = make_matrix(shape_of_side(CHOOSE(SYMMETRIC, HERMITIAN))),
                      b = make_general(), c = make_general();
        poison_if_unread(&c);
        if (a.structure == SYMMETRIC)
            CALL(symm_v2, trial.side, trial.fill, trial.m, trial.n, ALPHA, WITH_STEP(a),
                 WITH_STEP(b), BETA, WITH_STEP(c));
        else
            CALL_EITHER(symm_v2, hemm_v2, trial.side, trial.fill, trial.m, trial.n, ALPHA,
                        WITH_STEP(a), WITH_STEP(b), BETA, WITH_STEP(c));
        expect_sided_product(&c, trial.alpha, &a, CUBLAS_OP_N, &b, trial.beta);
        VERIFY(c);
    }
}
END_TEST

enum update { ONE_FACTOR, TWO_FACTORS, BOTH_ORDERS };

static void call_update(enum update update, struct matrix a, struct matrix b, struct matrix c) {
    bool is_symmetric = c.structure == SYMMETRIC;
    if (update == ONE_FACTOR && is_symmetric)
        CALL(syrk_v2, RANK_K, ALPHA, WITH_STEP(a), BETA, WITH_STEP(c));
    else if (update == ONE_FACTOR)
        CALL_COMPLEX(herk_v2, RANK_K, REAL_ALPHA, WITH_STEP(a), REAL_BETA, WITH_STEP(c));
    else if (update == TWO_FACTORS && is_symmetric)
        CALL(syrkx, RANK_K, ALPHA, WITH_STEP(a), WITH_STEP(b), BETA, WITH_STEP(c));
    else if (update == TWO_FACTORS)
        CALL_COMPLEX(herkx, RANK_K, ALPHA, WITH_STEP(a), WITH_STEP(b), REAL_BETA, WITH_STEP(c));
    else if (is_symmetric)
        CALL(syr2k_v2, RANK_K, ALPHA, WITH_STEP(a), WITH_STEP(b), BETA, WITH_STEP(c));
    else
        CALL_COMPLEX(her2k_v2, RANK_K, ALPHA, WITH_STEP(a), WITH_STEP(b), REAL_BETA, WITH_STEP(c));
}

START_TEST(rank_k_updates) {
    for (begin_trials(); next_trial(800);) {
        enum update update = random_below(3);
        bool is_hermitian = trial.is_complex && random_below(2);
        int mirror = is_hermitian ? CUBLAS_OP_C : CUBLAS_OP_T;
        if (trial.is_complex && trial.op_a != CUBLAS_OP_N)
            trial.op_a = mirror;
        int op_b = trial.op_a == CUBLAS_OP_N ? mirror : CUBLAS_OP_N;
        struct matrix a = make_operand(trial.type, trial.op_a, trial.n, trial.k);
        struct matrix b =
            update == ONE_FACTOR ? a : make_operand(trial.type, trial.op_a, trial.n, trial.k);
        struct matrix c = MATRIX(trial.type, .rows = trial.n, .columns = trial.n,
                                 .structure = is_hermitian ? HERMITIAN : SYMMETRIC);
        for (int index = 0; index < trial.n; index++)
            set_value(&c, index, index, index);
        poison_if_unread(&c);
        call_update(update, a, b, c);
        expect_product(&c, trial.alpha, &a, trial.op_a, &b, op_b, trial.beta);
        if (update == BOTH_ORDERS)
            expect_product(&c, is_hermitian ? conj(trial.alpha) : trial.alpha, &b, trial.op_a, &a,
                           op_b, 1);
        VERIFY(c);
    }
}
END_TEST

START_TEST(trmm_in_and_out_of_place) {
    for (begin_trials(); next_trial(400);) {
        struct matrix a = make_matrix(shape_of_side(TRIANGULAR)), b = make_general();
        bool is_in_place = random_below(2);
        struct matrix c = is_in_place ? copy_matrix(&b) : make_general();
        CALL(trmm_v2, SOLVE, WITH_STEP(a), is_in_place ? c.data : b.data, b.step, WITH_STEP(c));
        expect_sided_product(&c, trial.alpha, &a, trial.op_a, &b, 0);
        VERIFY(c);
        VERIFY(b);
    }
}
END_TEST

START_TEST(trsm_alone_and_batched) {
    for (begin_trials(); next_trial(400);) {
        int count = CHOOSE(0, 1, 1, 1, 3);
        struct batch a = make_batch(shape_of_side(TRIANGULAR), count);
        struct batch b = make_batch(
            (struct matrix){.type = trial.type, .rows = trial.m, .columns = trial.n}, count);
        for (int index = 0; index < count; index++) {
            struct matrix solution = make_general();
            make_solvable(&a.items[index]);
            expect_sided_product(&b.items[index], 1, &a.items[index], trial.op_a, &solution, 0);
            write_expected(&b.items[index]);
            for (int column = 0; column < trial.n; column++)
                for (int row = 0; row < trial.m; row++)
                    expect_value(&b.items[index], row, column,
                                 trial.alpha * value_of(&solution, CUBLAS_OP_N, row, column));
        }
        if (count == 1)
            CALL(trsm_v2, SOLVE, WITH_STEP(a.all), WITH_STEP(b.all));
        else
            CALL(trsmBatched, SOLVE, INDIRECT(a), INDIRECT(b), count);
        VERIFY(b.all);
    }
}
END_TEST

void add_level3_tests(Suite *suite) {
    ADD_TEST(suite, symm_and_hemm);
    ADD_TEST(suite, rank_k_updates);
    ADD_TEST(suite, trmm_in_and_out_of_place);
    ADD_TEST(suite, trsm_alone_and_batched);
}
