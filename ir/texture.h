/* OP_TEXTURE asks the runtime about a texture or surface object, for all running lanes at once.
 * Its mode is the request, its `immediate` the detail, and its results are up to four i32s. */
#ifndef HEDDLE_IR_TEXTURE_H
#define HEDDLE_IR_TEXTURE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum ir_texture_request {
    TEXTURE_SAMPLE,
    TEXTURE_GATHER,
    TEXTURE_QUERY,
    SURFACE_LOCATE, /* the two halves of an address, or 0 for an access that is to be skipped */
    SURFACE_QUERY,
};

/* Each is an i32, and the constant 0 if the instruction doesn't have it. */
enum ir_texture_operand {
    TEXTURE_HANDLE,
    TEXTURE_HANDLE_HIGH,
    TEXTURE_COORDINATES,
    TEXTURE_OFFSETS = TEXTURE_COORDINATES + 3,
    TEXTURE_X_GRADIENT = TEXTURE_OFFSETS + 3,
    TEXTURE_Y_GRADIENT = TEXTURE_X_GRADIENT + 3,
    TEXTURE_LAYER = TEXTURE_Y_GRADIENT + 3,
    TEXTURE_LEVEL,
    TEXTURE_OPERAND_COUNT,
};

enum { TEXTURE_RESULT_COUNT = 4 };

/* The geometries and the queries are in the order of their modifiers in frontend/types.h. */
enum ir_geometry {
    GEOMETRY_1D,
    GEOMETRY_2D,
    GEOMETRY_3D,
    GEOMETRY_CUBE,
    GEOMETRY_LAYERED_1D,
    GEOMETRY_LAYERED_2D,
    GEOMETRY_LAYERED_CUBE,
};

enum ir_level_source { LEVEL_BASE, LEVEL_GIVEN, LEVEL_FROM_GRADIENTS };

enum ir_boundary { BOUNDARY_TRAP, BOUNDARY_ZERO, BOUNDARY_CLAMP };

enum ir_texture_query {
    QUERY_WIDTH,
    QUERY_HEIGHT,
    QUERY_DEPTH,
    QUERY_LAYERS,
    QUERY_LEVELS,
    QUERY_SAMPLES,
    QUERY_IS_NORMALISED,
    QUERY_FILTER,
    QUERY_ADDRESS_MODE, /* and two more, for y and z */
    QUERY_IS_LINEAR_LAYOUT = QUERY_ADDRESS_MODE + 3,
};

struct ir_texture_detail {
    uint8_t geometry, level_source, boundary, query;
    uint8_t channel; /* to gather */
    uint8_t size;    /* of a surface access, in bytes */
    bool has_integer_coordinates;
    bool has_one_object; /* for all lanes, as the backend may find */
};

static inline uint64_t ir_pack_texture_detail(struct ir_texture_detail detail) {
    uint64_t bits;
    memcpy(&bits, &detail, sizeof(bits));
    return bits;
}

static inline struct ir_texture_detail ir_unpack_texture_detail(uint64_t bits) {
    struct ir_texture_detail detail;
    memcpy(&detail, &bits, sizeof(detail));
    return detail;
}

static inline bool ir_is_layered(enum ir_geometry geometry) {
    return geometry >= GEOMETRY_LAYERED_1D;
}

static inline bool ir_is_cube(enum ir_geometry geometry) {
    return geometry == GEOMETRY_CUBE || geometry == GEOMETRY_LAYERED_CUBE;
}

/* Without the layer. */
static inline unsigned ir_coordinate_count(enum ir_geometry geometry) {
    return ir_is_cube(geometry) ? 3 : (unsigned)geometry % GEOMETRY_LAYERED_1D + 1;
}

#endif
