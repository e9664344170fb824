/* geam, dgmm, and the batched LU routines. */
#include "tests/blas/reference.h"

START_TEST(geam) {
    for (begin_trials(); next_trial(300);) {
        struct matrix a = make_operand(trial.type, trial.op_a, trial.m, trial.n);
        struct matrix b = make_operand(trial.type, trial.op_b, trial.m, trial.n);
        bool is_in_place = trial.op_a == CUBLAS_OP_N && random_below(2);
        struct matrix c = is_in_place ? a : make_operand(trial.type, CUBLAS_OP_N, trial.m, trial.n);
        CALL(geam, trial.op_a, trial.op_b, trial.m, trial.n, ALPHA,
             trial.alpha == 0 ? NULL : a.data, a.step, BETA, trial.beta == 0 ? NULL : b.data,
             b.step, WITH_STEP(c));
        for (int column = 0; column < trial.n; column++)
            for (int row = 0; row < trial.m; row++)
                expect_value(&c, row, column,
                             trial.alpha * value_of(&a, trial.op_a, row, column) +
                                 trial.beta * value_of(&b, trial.op_b, row, column));
        VERIFY(c);
    }
}
END_TEST

START_TEST(dgmm) {
    for (begin_trials(); next_trial(200);) {
        bool is_left = trial.side == CUBLAS_SIDE_LEFT;
        struct matrix a = make_operand(trial.type, CUBLAS_OP_N, trial.m, trial.n);
        struct matrix c =
            random_below(2) ? a : make_operand(trial.type, CUBLAS_OP_N, trial.m, trial.n);
        struct matrix x = make_vector(trial.type, is_left ? trial.m : trial.n);
        x.step = random_below(4) == 0 ? 0 : x.step;
        CALL(dgmm, trial.side, trial.m, trial.n, WITH_STEP(a), WITH_STEP(x), WITH_STEP(c));
        for (int column = 0; column < trial.n; column++)
            for (int row = 0; row < trial.m; row++)
                expect_value(&c, row, column,
                             value_of(&a, CUBLAS_OP_N, row, column) *
                                 value_of(&x, CUBLAS_OP_N, is_left ? row : column, 0));
        VERIFY(c);
    }
}
END_TEST

static struct batch make_matrices(int columns, int count) {
    return make_batch((struct matrix){.type = trial.type, .rows = trial.n, .columns = columns},
                      count);
}

/* One element of each column outweighs the rest: on the diagonal, or where only pivoting finds it.
 */
static struct batch make_invertible(int count, bool needs_pivots) {
    struct batch a = make_matrices(trial.n, count);
    for (int index = 0; index < count; index++) {
        for (int column = 0; column < trial.n; column++) {
            set_value(&a.items[index], column, column, 0);
            set_value(&a.items[index], (column + (needs_pivots ? index + 1 : 0)) % trial.n, column,
                      200);
        }
    }
    return a;
}

static struct matrix make_integers(int count) {
    return MATRIX(CUDA_R_32I, .rows = count, .storage = STORED_VECTOR, .step = 1);
}

static void verify_no_singularity(struct matrix infos) {
    for (int index = 0; index < infos.rows && trial.n > 0; index++)
        expect_value(&infos, index, 0, 0);
    VERIFY(infos);
}

/* Takes what a routine wrote as the matrix's values. */
static void adopt(const struct matrix *matrix) {
    for (int index = 0; index < matrix->size; index++)
        matrix->expected[index] = load_number(matrix->data, matrix->type, index);
}

static void verify_product(const struct matrix *a, int op, const struct matrix *solution,
                           const struct matrix *right_side) {
    struct matrix product = copy_matrix(right_side);
    adopt(solution);
    expect_product(&product, 1, a, op, solution, CUBLAS_OP_N, 0);
    VERIFY(product);
}

static void verify_inverses(const struct matrix *originals, const struct batch *inverses) {
    struct matrix identity = make_operand(trial.type, CUBLAS_OP_N, trial.n, trial.n);
    for (int column = 0; column < trial.n; column++)
        for (int row = 0; row < trial.n; row++)
            set_value(&identity, row, column, row == column);
    for (int index = 0; index < inverses->count; index++)
        verify_product(&originals[index], CUBLAS_OP_N, &inverses->items[index], &identity);
}

/* Checks P A = L U. */
static void verify_factors(const struct matrix *original, const struct matrix *factors,
                           const int *pivots) {
    struct matrix lower = copy_matrix(original), upper = copy_matrix(original),
                  permuted = copy_matrix(original);
    adopt(factors);
    for (int column = 0; column < trial.n; column++) {
        for (int row = 0; row < trial.n; row++) {
            number value = value_of(factors, CUBLAS_OP_N, row, column);
            set_value(&lower, row, column, row > column ? value : row == column);
            set_value(&upper, row, column, row > column ? 0 : value);
            int other = pivots == NULL ? row : pivots[row] - 1;
            number kept = value_of(&permuted, CUBLAS_OP_N, row, column);
            set_value(&permuted, row, column, value_of(&permuted, CUBLAS_OP_N, other, column));
            set_value(&permuted, other, column, kept);
        }
    }
    verify_product(&lower, CUBLAS_OP_N, &upper, &permuted);
}

START_TEST(lu_factors_solutions_and_inverses) {
    for (begin_trials(); next_trial(100);) {
        enum { COUNT = 3 };
        bool has_pivots = random_below(3) != 0;
        struct batch a = make_invertible(COUNT, has_pivots), b = make_matrices(trial.k, COUNT),
                     inverses = make_matrices(trial.n, COUNT);
        struct matrix originals[COUNT], right_sides[COUNT], infos = make_integers(COUNT),
                                                            more_infos = make_integers(COUNT);
        for (int index = 0; index < COUNT; index++) {
            originals[index] = copy_matrix(&a.items[index]);
            right_sides[index] = copy_matrix(&b.items[index]);
        }
        int *pivots = has_pivots ? make_integers(trial.n * COUNT).data : NULL, verdict = 1;
        CALL_WITHOUT_TWIN(getrfBatched, trial.n, INDIRECT(a), pivots, infos.data, COUNT);
        CALL_WITHOUT_TWIN(getrsBatched, trial.op_a, trial.n, trial.k, INDIRECT(a), pivots,
                          INDIRECT(b), &verdict, COUNT);
        CALL_WITHOUT_TWIN(getriBatched, trial.n, INDIRECT(a), pivots, INDIRECT(inverses),
                          more_infos.data, COUNT);
        VERIFY_NUMBER(&verdict, CUDA_R_32I, 0);
        verify_no_singularity(infos);
        verify_no_singularity(more_infos);
        trial.tolerance = trial.real_type == CUDA_R_32F ? 1e-5 : 1e-13;
        verify_inverses(originals, &inverses);
        for (int index = 0; index < COUNT; index++) {
            verify_factors(&originals[index], &a.items[index],
                           pivots ? pivots + index * trial.n : NULL);
            verify_product(&originals[index], trial.op_a, &b.items[index], &right_sides[index]);
        }
    }
}
END_TEST

START_TEST(matinv) {
    for (begin_trials(); next_trial(40);) {
        trial.n = MIN_OF(trial.n, 32);
        struct batch a = make_invertible(2, true), inverses = make_matrices(trial.n, 2);
        struct matrix infos = make_integers(2);
        CALL_WITHOUT_TWIN(matinvBatched, trial.n, INDIRECT(a), INDIRECT(inverses), infos.data, 2);
        verify_no_singularity(infos);
        VERIFY(a.all);
        trial.tolerance = 1e-5;
        verify_inverses(a.items, &inverses);
    }
}
END_TEST

START_TEST(a_singular_matrix_is_reported_by_its_first_zero_pivot) {
    for (begin_trials(); next_trial(4);) {
        trial.n = 5;
        struct batch a = make_invertible(2, true), inverses = make_matrices(trial.n, 2);
        for (int row = 0; row < trial.n; row++)
            set_value(&a.items[1], row, 2, 0);
        int pivots[2 * 5];
        struct matrix infos = make_integers(4);
        CALL_WITHOUT_TWIN(getrfBatched, trial.n, INDIRECT(a), pivots, infos.data, 2);
        CALL_WITHOUT_TWIN(getriBatched, trial.n, INDIRECT(a), pivots, INDIRECT(inverses),
                          (int *)infos.data + 2, 2);
        for (int index = 0; index < 4; index++)
            expect_value(&infos, index, 0, index % 2 == 0 ? 0 : 3);
        VERIFY(infos);
    }
}
END_TEST

void add_extension_tests(Suite *suite) {
    ADD_TEST(suite, geam);
    ADD_TEST(suite, dgmm);
    ADD_TEST(suite, lu_factors_solutions_and_inverses);
    ADD_TEST(suite, matinv);
    ADD_TEST(suite, a_singular_matrix_is_reported_by_its_first_zero_pivot);
}
