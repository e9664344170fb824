/* Level 1, under its plain names and its Ex names. */
#include <sys/mman.h>

#include "tests/blas/reference.h"

#define TYPED(vector) (vector).data, (vector).type, (vector).step

struct vectors {
    struct matrix x, y;
    enum data_type type, real_type, execution_type;
    bool is_ex;
};

static number at(const struct matrix *vector, int index) {
    return value_of(vector, CUBLAS_OP_N, index, 0);
}

static double magnitude(number value) {
    return fabs(creal(value)) + fabs(cimag(value));
}

/* Some are long enough for halves to take several pieces. */
static struct vectors make_vectors(void) {
    struct vectors vectors = {.type = trial.type,
                              .real_type = trial.real_type,
                              .execution_type = trial.type,
                              .is_ex = random_below(2)};
    if (vectors.is_ex && trial.precision == PRECISION_S)
        vectors.type = vectors.real_type = CHOOSE(CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF);
    if (random_below(6) == 0)
        trial.n = 2500;
    else if (random_below(2) == 0) /* a CBLAS has a path for each remainder of its unrolled loops */
        trial.n = random_below(300);
    vectors.x = make_vector(vectors.type, trial.n);
    vectors.y = make_vector(vectors.type, trial.n);
    return vectors;
}

#define INDEX_OF(suffix, name, ...)                                                       \
    FOR_PRECISION(cublasIs##name##suffix, cublasId##name##suffix, cublasIc##name##suffix, \
                  cublasIz##name##suffix)(trial.handle, __VA_ARGS__)
#define FIND(name, ex_name, result)                                                                \
    EXPECT_SUCCESS(                                                                                \
        v.is_ex ? (trial.is_wide ? cublas##ex_name##_64(trial.handle, trial.n, TYPED(v.x), result) \
                                 : cublas##ex_name(trial.handle, trial.n, TYPED(v.x), result))     \
                : (trial.is_wide ? INDEX_OF(_64, name, trial.n, WITH_STEP(v.x), result)            \
                                 : INDEX_OF(, name, trial.n, WITH_STEP(v.x), result)))

START_TEST(indexes_count_from_one_and_take_the_first_of_equals) {
    for (begin_trials(); next_trial(400);) {
        struct vectors v = make_vectors();
        if (trial.n > 0 && random_below(2))
            set_value(&v.x, random_below(trial.n), 0, -9);
        int largest = 0, smallest = 0;
        for (int index = 0; index < trial.n && v.x.step > 0; index++) {
            if (index == 0 || magnitude(at(&v.x, index)) > magnitude(at(&v.x, largest - 1)))
                largest = index + 1;
            if (index == 0 || magnitude(at(&v.x, index)) < magnitude(at(&v.x, smallest - 1)))
                smallest = index + 1;
        }
        int32_t *words = memset(allocate_for_trial(16), 0xff, 16);
        FIND(amax_v2, IamaxEx, (void *)words);
        FIND(amin_v2, IaminEx, (void *)(words + 2));
        VERIFY_NUMBER(words, CUDA_R_32I, largest);
        VERIFY_NUMBER(words + 1, CUDA_R_32I, trial.is_wide ? 0 : -1);
        VERIFY_NUMBER(words + 2, CUDA_R_32I, smallest);
    }
}
END_TEST

START_TEST(norms) {
    for (begin_trials(); next_trial(400);) {
        struct vectors v = make_vectors();
        double sum = 0, squares = 0;
        for (int index = 0; index < trial.n && v.x.step > 0; index++) {
            sum += magnitude(at(&v.x, index));
            squares += creal(at(&v.x, index) * conj(at(&v.x, index)));
        }
        void *asum = make_scalar(v.real_type, NAN), *nrm2 = make_scalar(v.real_type, NAN);
        if (v.is_ex) {
            CALL_ONLY(AsumEx, trial.n, TYPED(v.x), asum, v.real_type, trial.real_type);
            CALL_ONLY(Nrm2Ex, trial.n, TYPED(v.x), nrm2, v.real_type, trial.real_type);
        } else {
            CALL_ONE_OF(Sasum_v2, Dasum_v2, Scasum_v2, Dzasum_v2, trial.n, WITH_STEP(v.x), asum);
            CALL_ONE_OF(Snrm2_v2, Dnrm2_v2, Scnrm2_v2, Dznrm2_v2, trial.n, WITH_STEP(v.x), nrm2);
        }
        VERIFY_NUMBER(asum, v.real_type, sum);
        trial.tolerance = trial.real_type == CUDA_R_32F ? 1e-5 : 1e-13;
        VERIFY_NUMBER(nrm2, v.real_type, sqrt(squares));
    }
}
END_TEST

START_TEST(dot_products) {
    for (begin_trials(); next_trial(400);) {
        struct vectors v = make_vectors();
        number plain = 0, conjugated = 0;
        for (int index = 0; index < trial.n; index++) {
            plain += at(&v.x, index) * at(&v.y, index);
            conjugated += conj(at(&v.x, index)) * at(&v.y, index);
        }
        void *dotu = make_scalar(v.type, NAN), *dotc = make_scalar(v.type, NAN);
        if (v.is_ex) {
            CALL_ONLY(DotEx, trial.n, TYPED(v.x), TYPED(v.y), dotu, v.type, v.execution_type);
            CALL_ONLY(DotcEx, trial.n, TYPED(v.x), TYPED(v.y), dotc, v.type, v.execution_type);
        } else {
            CALL_EITHER(dot_v2, dotu_v2, trial.n, WITH_STEP(v.x), WITH_STEP(v.y), dotu);
            CALL_EITHER(dot_v2, dotc_v2, trial.n, WITH_STEP(v.x), WITH_STEP(v.y), dotc);
        }
        VERIFY_NUMBER(dotu, v.type, plain);
        VERIFY_NUMBER(dotc, v.type, conjugated);
    }
}
END_TEST

START_TEST(axpy_and_scal) {
    for (begin_trials(); next_trial(400);) {
        struct vectors v = make_vectors();
        if (v.is_ex)
            CALL_ONLY(AxpyEx, trial.n, ALPHA, trial.type, TYPED(v.x), TYPED(v.y), v.execution_type);
        else
            CALL(axpy_v2, trial.n, ALPHA, WITH_STEP(v.x), WITH_STEP(v.y));
        for (int index = 0; index < trial.n; index++)
            expect_value(&v.y, index, 0, trial.alpha * at(&v.x, index) + at(&v.y, index));
        VERIFY(v.y);

        if (trial.n > 0 && trial.alpha == 0)
            set_value(&v.x, 0, 0, NAN);
        if (v.is_ex)
            CALL_ONLY(ScalEx, trial.n, ALPHA, trial.type, TYPED(v.x), v.execution_type);
        else if (random_below(2))
            CALL(scal_v2, trial.n, ALPHA, WITH_STEP(v.x));
        else
            CALL_ONE_OF(Sscal_v2, Dscal_v2, Csscal_v2, Zdscal_v2, trial.n, REAL_ALPHA,
                        WITH_STEP(v.x));
        for (int index = 0; index < trial.n && v.x.step > 0; index++)
            expect_value(&v.x, index, 0, trial.alpha * at(&v.x, index));
        VERIFY(v.x);
    }
}
END_TEST

/* Expects each pair (x, y) to become (xx x + xy y, yx x + yy y). */
static void verify_mixed(struct vectors v, number xx, number xy, number yx, number yy) {
    for (int index = 0; index < trial.n; index++) {
        number x = at(&v.x, index), y = at(&v.y, index);
        expect_value(&v.x, index, 0, xx * x + xy * y);
        expect_value(&v.y, index, 0, yx * x + yy * y);
    }
    VERIFY(v.x);
    VERIFY(v.y);
}

START_TEST(swap_and_copy) {
    for (begin_trials(); next_trial(300);) {
        struct vectors v = make_vectors();
        if (v.is_ex)
            CALL_ONLY(SwapEx, trial.n, TYPED(v.x), TYPED(v.y));
        else
            CALL(swap_v2, trial.n, WITH_STEP(v.x), WITH_STEP(v.y));
        verify_mixed(v, 0, 1, 1, 0);
        if (v.is_ex)
            CALL_ONLY(CopyEx, trial.n, TYPED(v.x), TYPED(v.y));
        else
            CALL(copy_v2, trial.n, WITH_STEP(v.x), WITH_STEP(v.y));
        verify_mixed(v, 1, 0, 1, 0);
    }
}
END_TEST

START_TEST(rotations) {
    for (begin_trials(); next_trial(400);) {
        struct vectors v = make_vectors();
        trial.alpha = creal(trial.alpha);
        if (v.is_ex)
            CALL_ONLY(RotEx, trial.n, TYPED(v.x), TYPED(v.y), make_scalar(v.type, trial.alpha),
                      make_scalar(v.type, trial.beta), v.type, v.execution_type);
        else if (random_below(2))
            CALL(rot_v2, trial.n, WITH_STEP(v.x), WITH_STEP(v.y), REAL_ALPHA, BETA);
        else
            CALL_ONE_OF(Srot_v2, Drot_v2, Csrot_v2, Zdrot_v2, trial.n, WITH_STEP(v.x),
                        WITH_STEP(v.y), REAL_ALPHA, REAL_BETA);
        verify_mixed(v, trial.alpha, trial.beta, -conj(trial.beta), trial.alpha);
    }
}
END_TEST

/* The flag says which of h11, h21, h12 and h22 are implied. */
static void read_modified_rotation(const struct matrix *values, double h[4]) {
    double flag = creal(load_number(values->data, values->type, 0));
    for (int index = 0; index < 4; index++) {
        bool is_diagonal = index == 0 || index == 3;
        h[index] = creal(load_number(values->data, values->type, index + 1));
        if (flag == -2 || (flag == 0 && is_diagonal))
            h[index] = is_diagonal;
        else if (flag == 1 && !is_diagonal)
            h[index] = index == 1 ? -1 : 1;
    }
}

START_TEST(modified_rotations) {
    for (begin_trials(); next_trial(200);) {
        use_precision(trial.precision % 2);
        struct vectors v = make_vectors();
        struct matrix values = MATRIX(v.type, .rows = 5, .columns = 1);
        set_value(&values, 0, 0, CHOOSE(-2, -1, 0, 1));
        if (v.is_ex)
            CALL_ONLY(RotmEx, trial.n, TYPED(v.x), TYPED(v.y), values.data, v.type,
                      v.execution_type);
        else
            CALL_ONE_OF(Srotm_v2, Drotm_v2, Srotm_v2, Drotm_v2, trial.n, WITH_STEP(v.x),
                        WITH_STEP(v.y), values.data);
        double h[4];
        read_modified_rotation(&values, h);
        verify_mixed(v, h[0], h[2], h[1], h[3]);
    }
}
END_TEST

START_TEST(a_constructed_rotation_clears_the_second_element) {
    for (begin_trials(); next_trial(200);) {
        struct matrix pair = MATRIX(trial.type, .rows = 2, .columns = 1);
        number a = at(&pair, 0), b = at(&pair, 1);
        void *first = make_scalar(trial.type, a), *second = make_scalar(trial.type, b);
        enum data_type cosine_type = trial.is_wide ? trial.type : trial.real_type;
        void *c = make_scalar(cosine_type, NAN), *s = make_scalar(trial.type, NAN);
        if (trial.is_wide)
            EXPECT_SUCCESS(cublasRotgEx(trial.handle, first, second, trial.type, c, s, trial.type,
                                        trial.type));
        else
            CALL_WITHOUT_TWIN(rotg_v2, first, second, c, s);
        VERIFY(pair);
        number cosine = load_number(c, cosine_type, 0), sine = load_number(s, trial.type, 0);
        trial.tolerance = 1e-6;
        VERIFY_NUMBER(first, trial.type, cosine * a + sine * b);
        VERIFY_NUMBER(make_scalar(trial.type, 0), trial.type, cosine * b - conj(sine) * a);
        VERIFY_NUMBER(make_scalar(trial.type, 1), trial.type, cosine * cosine + sine * conj(sine));
        if (!trial.is_complex && a != 0)
            VERIFY_NUMBER(second, trial.type, cabs(a) > cabs(b) ? sine : 1 / cosine);
    }
}
END_TEST

START_TEST(a_constructed_modified_rotation_keeps_the_weighted_length) {
    for (begin_trials(); next_trial(100);) {
        use_precision(trial.precision % 2);
        enum data_type type = trial.type;
        double d1 = 1 + random_below(9), d2 = 1 + random_below(9), x = 1 + random_below(9),
               y = random_below(9) - 4;
        void *scalars[] = {make_scalar(type, d1), make_scalar(type, d2), make_scalar(type, x),
                           make_scalar(type, y)};
        struct matrix values = MATRIX(type, .rows = 5, .columns = 1);
        EXPECT_SUCCESS(
            trial.is_wide
                ? cublasRotmgEx(trial.handle, scalars[0], type, scalars[1], type, scalars[2], type,
                                scalars[3], type, values.data, type, type)
                : (type == CUDA_R_32F ? cublasSrotmg_v2 : cublasDrotmg_v2)(
                      trial.handle, scalars[0], scalars[1], scalars[2], scalars[3], values.data));
        VERIFY_NUMBER(scalars[3], type, y);
        double h[4];
        read_modified_rotation(&values, h);
        double new_x = h[0] * x + h[2] * y;
        trial.tolerance = 1e-5;
        VERIFY_NUMBER(scalars[2], type, new_x);
        VERIFY_NUMBER(make_scalar(type, 0), type, h[1] * x + h[3] * y);
        VERIFY_NUMBER(scalars[0], type, (d1 * x * x + d2 * y * y) / (new_x * new_x));
    }
}
END_TEST

START_TEST(a_zero_increment_repeats_an_element) {
    for (begin_trials(); next_trial(32);) {
        struct matrix y = make_vector(trial.type, trial.n);
        CALL(copy_v2, trial.n, BETA, 0, WITH_STEP(y));
        CALL(axpy_v2, trial.n, ALPHA, make_scalar(trial.type, 5), 0, WITH_STEP(y));
        for (int index = 0; index < trial.n; index++)
            expect_value(&y, index, 0, trial.beta + 5 * trial.alpha);
        VERIFY(y);
    }
}
END_TEST

/* Only the pages that hold elements are ever touched. */
START_TEST(an_increment_may_exceed_32_bits) {
    const int64_t step = (int64_t)1 << 31, size = (2 * step + 1) * sizeof(float);
    float *x = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                    -1, 0);
    ck_assert_ptr_ne(x, MAP_FAILED);
    x[0] = 1, x[step] = -5, x[2 * step] = 3;
    for (begin_trials(); next_trial(1);) {
        float y[] = {100, 10, 1}, sum;
        int64_t index;
        EXPECT_SUCCESS(cublasSdot_v2_64(trial.handle, 3, x, -step, y, 1, &sum));
        EXPECT_SUCCESS(cublasIsamax_v2_64(trial.handle, 3, x, step, &index));
        VERIFY_NUMBER(&sum, CUDA_R_32F, 251);
        ck_assert_int_eq(index, 2);
    }
}
END_TEST

void add_level1_tests(Suite *suite) {
    ADD_TEST(suite, indexes_count_from_one_and_take_the_first_of_equals);
    ADD_TEST(suite, norms);
    ADD_TEST(suite, dot_products);
    ADD_TEST(suite, axpy_and_scal);
    ADD_TEST(suite, swap_and_copy);
    ADD_TEST(suite, rotations);
    ADD_TEST(suite, modified_rotations);
    ADD_TEST(suite, a_constructed_rotation_clears_the_second_element);
    ADD_TEST(suite, a_constructed_modified_rotation_keeps_the_weighted_length);
    ADD_TEST(suite, a_zero_increment_repeats_an_element);
    ADD_TEST(suite, an_increment_may_exceed_32_bits);
}
