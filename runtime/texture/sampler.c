/* From coordinates to texels and their weights, as in "Texture Fetching" in the CUDA programming
 * guide. Positions are doubles, which hold every texel's index and 8 bits more exactly. */
#include "runtime/texture/sampler.h"

#include <math.h>

enum { WEIGHT_STEPS = 256 };

/* Where the lanes sample, whatever the level. */
struct points {
    double coordinates[AXIS_COUNT][WARP_SIZE];
    int32_t slices[WARP_SIZE]; /* the layer, or the face of it */
    uint32_t axis_count;
    bool is_normalised;
};

/* The texels on both sides of the points, in one level. An offset is a sum over the axes. */
struct footprint {
    int64_t offsets[AXIS_COUNT][2][WARP_SIZE];
    float weights[AXIS_COUNT][WARP_SIZE]; /* of the second side */
};

/* A NaN gives `least`. */
static inline double clamp(double value, double least, double most) {
    value = value > least ? value : least;
    return value < most ? value : most;
}

/* Floats past 2^24 are all even, so that cutting them off there leaves each period in place. */
VECTORISED static void read_coordinates(const uint32_t *words, bool are_integers, double limit,
                                        uint32_t count, double *coordinates) {
    for (uint32_t i = 0; i < count; i++) {
        float number = isnan(float_of(words[i])) ? 0 : float_of(words[i]);
        coordinates[i] = are_integers ? (int32_t)words[i] : clamp(number, -limit, limit);
    }
}

static void read_vector(const struct fetch *fetch, enum ir_texture_operand first, uint32_t lane,
                        double vector[AXIS_COUNT]) {
    for (uint32_t axis = 0; axis < AXIS_COUNT; axis++)
        vector[axis] = float_of(fetch->operands[first + axis][lane]);
}

static uint32_t face_of(const double direction[AXIS_COUNT]) {
    uint32_t major = 0;
    for (uint32_t axis = 1; axis < AXIS_COUNT; axis++)
        if (fabs(direction[axis]) >= fabs(direction[major]))
            major = axis;
    return 2 * major + (direction[major] < 0);
}

/* To the face's own axes: across it, down it, and out through it. */
static void turn_to_face(uint32_t face, double vector[AXIS_COUNT]) {
    double x = vector[0], y = vector[1], z = vector[2];
    const double turned[CUBE_FACES][AXIS_COUNT] = {{-z, -y, x}, {z, -y, -x}, {x, z, y},
                                                   {x, -z, -y}, {x, -y, z},  {-x, -y, -z}};
    memcpy(vector, turned[face], sizeof(turned[face]));
}

static void project_onto_cube(const struct fetch *fetch, struct points *points) {
    for (uint32_t lane = 0; lane < fetch->count; lane++) {
        double direction[AXIS_COUNT];
        read_vector(fetch, TEXTURE_COORDINATES, lane, direction);
        uint32_t face = face_of(direction);
        turn_to_face(face, direction);
        for (uint32_t axis = 0; axis < 2; axis++)
            points->coordinates[axis][lane] = clamp((direction[axis] / direction[2] + 1) / 2, 0, 1);
        points->slices[lane] = points->slices[lane] * CUBE_FACES + (int32_t)face;
    }
    points->axis_count = 2;
    points->is_normalised = true;
}

static void find_points(const struct fetch *fetch, struct points *points) {
    const struct texture *texture = fetch->texture;
    const uint32_t *layers = fetch->operands[TEXTURE_LAYER];
    uint32_t count = fetch->count, last_layer = texture->layer_count - 1;
    for (uint32_t i = 0; i < count; i++)
        points->slices[i] = (int32_t)MIN_OF(layers[i], last_layer);
    if (ir_is_cube(fetch->detail.geometry)) {
        project_onto_cube(fetch, points);
        return;
    }
    bool are_integers = fetch->detail.has_integer_coordinates;
    points->axis_count = ir_coordinate_count(fetch->detail.geometry);
    points->is_normalised = !are_integers && (texture->sampling.flags & SAMPLE_NORMALISED) != 0;
    for (uint32_t axis = 0; axis < points->axis_count; axis++)
        read_coordinates(fetch->operands[TEXTURE_COORDINATES + axis], are_integers,
                         points->is_normalised ? 0x1p24 : 0x1p31, count, points->coordinates[axis]);
}

/* With a filter, the index is that of the texel whose centre comes before the point. */
VECTORISED static void find_indexes(const double *coordinates, double scale, const uint32_t *shifts,
                                    bool is_filtered, uint32_t count, double *restrict indexes,
                                    float *restrict weights) {
    for (uint32_t i = 0; i < count; i++) {
        double position = coordinates[i] * scale + (int32_t)shifts[i];
        if (is_filtered)
            position = floor((position - 0.5) * WEIGHT_STEPS + 0.5) / WEIGHT_STEPS;
        indexes[i] = floor(position);
        weights[i] = (float)(position - indexes[i]);
    }
}

/* Brings each index, plus `side`, into the image. */
VECTORISED static void apply_address_mode(enum address_mode mode, const double *indexes,
                                          double side, double size, uint32_t pitch, uint32_t count,
                                          int64_t *offsets) {
    double period = mode == ADDRESS_MIRROR ? 2 * size : size;
    int32_t inside[WARP_SIZE];
    if (mode == ADDRESS_WRAP || mode == ADDRESS_MIRROR) {
        for (uint32_t i = 0; i < count; i++) {
            double index = indexes[i] + side;
            index -= floor(index / period) * period;
            inside[i] = (int32_t)(index < size ? index : period - 1 - index);
        }
    } else {
        double margin = mode == ADDRESS_BORDER;
        for (uint32_t i = 0; i < count; i++)
            inside[i] = (int32_t)clamp(indexes[i] + side, -margin, size - 1 + margin);
    }
    uint32_t end = (uint32_t)size;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = (uint32_t)inside[i];
        offsets[i] = index < end ? (int64_t)((uint64_t)index * pitch) : BORDER_OFFSET;
    }
}

static void find_footprint(const struct fetch *fetch, const struct points *points,
                           const struct level *level, bool is_filtered,
                           struct footprint *footprint) {
    const struct texture *texture = fetch->texture;
    /* A slice may be larger than 4 GiB, so z counts slices until the offsets are added up. */
    const uint32_t pitches[] = {texel_size(texture->layout), (uint32_t)level->row_pitch, 1};
    for (uint32_t axis = 0; axis < points->axis_count; axis++) {
        double indexes[WARP_SIZE], size = level->size[axis];
        find_indexes(points->coordinates[axis], points->is_normalised ? size : 1,
                     fetch->operands[TEXTURE_OFFSETS + axis], is_filtered, fetch->count, indexes,
                     footprint->weights[axis]);
        enum address_mode mode =
            axis < texture->axis_count ? texture->sampling.address_modes[axis] : ADDRESS_CLAMP;
        for (uint32_t side = 0; side <= is_filtered; side++)
            apply_address_mode(mode, indexes, side, size, pitches[axis], fetch->count,
                               footprint->offsets[axis][side]);
    }
}

/* Each bit of `corner` picks the side on one axis. */
VECTORISED static void locate_corner(const struct points *points, const struct level *level,
                                     const struct footprint *footprint, uint32_t corner,
                                     uint32_t count, int64_t *restrict offsets) {
    int64_t slice_pitch = (int64_t)level->slice_pitch;
    const int64_t *x = footprint->offsets[0][corner & 1];
    const int64_t *y = footprint->offsets[1][corner >> 1 & 1];
    const int64_t *z = footprint->offsets[2][corner >> 2];
    for (uint32_t i = 0; i < count; i++)
        offsets[i] = x[i] + points->slices[i] * slice_pitch;
    for (uint32_t i = 0; i < count && points->axis_count > 1; i++)
        offsets[i] += y[i];
    for (uint32_t i = 0; i < count && points->axis_count > 2; i++)
        offsets[i] += z[i] < 0 ? BORDER_OFFSET : z[i] * slice_pitch;
}

/* A value of no weight takes no part, even if it is infinite. */
VECTORISED static void blend(const uint32_t *restrict second, const float *weights, uint32_t count,
                             uint32_t *restrict first) {
    for (uint32_t i = 0; i < count; i++) {
        float sum = (1 - weights[i]) * float_of(first[i]) + weights[i] * float_of(second[i]);
        first[i] = weights[i] == 0 ? first[i] : bits_of(sum);
    }
}

/* Writes the channels whose `results` are not NULL. */
static void sample_level(const struct fetch *fetch, const struct points *points, uint32_t number,
                         uint32_t *const *results) {
    const struct texture *texture = fetch->texture;
    const struct level *level = &texture->levels[number];
    bool is_filtered =
        texture->sampling.filter == FILTER_LINEAR && !fetch->detail.has_integer_coordinates;
    struct footprint footprint;
    find_footprint(fetch, points, level, is_filtered, &footprint);
    uint32_t corners = is_filtered ? 1U << points->axis_count : 1, count = fetch->count;
    int64_t offsets[1 << AXIS_COUNT][WARP_SIZE];
    for (uint32_t corner = 0; corner < corners; corner++)
        locate_corner(points, level, &footprint, corner, count, offsets[corner]);

    for (uint32_t channel = 0; channel < TEXTURE_RESULT_COUNT; channel++) {
        if (results[channel] == NULL)
            continue;
        uint32_t values[1 << AXIS_COUNT][WARP_SIZE];
        for (uint32_t corner = 0; corner < corners; corner++)
            read_channel(texture, level->texels, channel, offsets[corner], count,
                         corner == 0 ? results[channel] : values[corner]);
        for (uint32_t axis = 0, step = 1; step < corners; axis++, step *= 2)
            for (uint32_t corner = 0; corner < corners; corner += 2 * step)
                blend(values[corner + step], footprint.weights[axis], count,
                      corner == 0 ? results[channel] : values[corner]);
    }
}

/* In texels of the first level. */
static double gradient_length(const struct fetch *fetch, const struct points *points,
                              enum ir_texture_operand first, uint32_t lane) {
    double gradient[AXIS_COUNT], direction[AXIS_COUNT];
    read_vector(fetch, first, lane, gradient);
    if (ir_is_cube(fetch->detail.geometry)) {
        read_vector(fetch, TEXTURE_COORDINATES, lane, direction);
        uint32_t face = face_of(direction);
        turn_to_face(face, direction);
        turn_to_face(face, gradient);
        for (uint32_t axis = 0; axis < 2; axis++)
            gradient[axis] = (gradient[axis] * direction[2] - direction[axis] * gradient[2]) /
                             (2 * direction[2] * direction[2]);
    }
    double square = 0;
    for (uint32_t axis = 0; axis < points->axis_count; axis++) {
        double texels = gradient[axis] * fetch->texture->levels[0].size[axis];
        square += texels * texels;
    }
    return sqrt(square);
}

/* Rounded as the filter between levels asks. */
static float level_of_detail(const struct fetch *fetch, const struct points *points,
                             uint32_t lane) {
    const struct sampling *sampling = &fetch->texture->sampling;
    uint32_t given = fetch->operands[TEXTURE_LEVEL][lane];
    double level = fetch->detail.has_integer_coordinates ? (double)(int32_t)given : float_of(given);
    if (fetch->detail.level_source == LEVEL_FROM_GRADIENTS)
        level = log2(fmax(gradient_length(fetch, points, TEXTURE_X_GRADIENT, lane),
                          gradient_length(fetch, points, TEXTURE_Y_GRADIENT, lane)));
    level = clamp(level + sampling->level_bias, sampling->least_level, sampling->most_level);
    level = clamp(level, 0, fetch->texture->level_count - 1);
    double steps = sampling->level_filter == FILTER_LINEAR ? WEIGHT_STEPS : 1;
    return (float)(floor(level * steps + 0.5) / steps);
}

/* Samples each level that some lane needs, from the finest on. */
static void sample_levels(const struct fetch *fetch, const struct points *points) {
    uint32_t finer[WARP_SIZE], needed = 0;
    float weights[WARP_SIZE];
    for (uint32_t lane = 0; lane < fetch->count; lane++) {
        float level = level_of_detail(fetch, points, lane);
        finer[lane] = (uint32_t)level;
        weights[lane] = level - (float)finer[lane];
        if (fetch->lanes >> lane & 1)
            needed |= (weights[lane] != 0 ? 3U : 1U) << finer[lane];
    }
    uint32_t samples[TEXTURE_RESULT_COUNT][WARP_SIZE], *wanted[TEXTURE_RESULT_COUNT];
    for (uint32_t channel = 0; channel < TEXTURE_RESULT_COUNT; channel++)
        wanted[channel] = fetch->results[channel] != NULL ? samples[channel] : NULL;
    for (; needed != 0; needed &= needed - 1) {
        uint32_t number = (uint32_t)__builtin_ctz(needed);
        sample_level(fetch, points, number, wanted);
        for (uint32_t channel = 0; channel < TEXTURE_RESULT_COUNT; channel++) {
            uint32_t *result = fetch->results[channel];
            for (uint32_t lane = 0; result != NULL && lane < fetch->count; lane++) {
                if (finer[lane] == number)
                    result[lane] = samples[channel][lane];
                else if (finer[lane] + 1 == number)
                    blend(&samples[channel][lane], &weights[lane], 1, &result[lane]);
            }
        }
    }
}

void sample_texture(const struct fetch *fetch) {
    struct points points;
    find_points(fetch, &points);
    if (fetch->detail.level_source == LEVEL_BASE || fetch->texture->level_count == 1)
        sample_level(fetch, &points, 0, fetch->results);
    else
        sample_levels(fetch, &points);
}

void gather_texture(const struct fetch *fetch) {
    static const uint32_t anticlockwise[TEXTURE_RESULT_COUNT] = {2, 3, 1, 0};
    const struct level *level = &fetch->texture->levels[0];
    struct points points;
    struct footprint footprint;
    find_points(fetch, &points);
    find_footprint(fetch, &points, level, true, &footprint);
    for (uint32_t i = 0; i < TEXTURE_RESULT_COUNT; i++) {
        if (fetch->results[i] == NULL)
            continue;
        int64_t offsets[WARP_SIZE];
        locate_corner(&points, level, &footprint, anticlockwise[i], fetch->count, offsets);
        read_channel(fetch->texture, level->texels, fetch->detail.channel, offsets, fetch->count,
                     fetch->results[i]);
    }
}
