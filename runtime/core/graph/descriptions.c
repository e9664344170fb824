#include "runtime/core/graph/descriptions.h"

#include <string.h>

struct set_parameters {
    const void *address;
    size_t pitch;
    uint32_t value, value_size;
    size_t width, height; /* in values and in rows */
};

int heddle_issue_set(const void *parameters, struct stream *stream) {
    struct set_parameters set;
    memcpy(&set, parameters, sizeof(set));
    if ((set.value_size != 1 && set.value_size != 2 && set.value_size != 4) ||
        set.width > SIZE_MAX / set.value_size)
        return STATUS_INVALID_VALUE;
    return heddle_fill(
        &(struct region){.address = set.address, .side = SIDE_DEVICE, .pitch = set.pitch},
        &(struct extent){set.width * set.value_size, set.height, 1}, set.value, set.value_size,
        stream, COMPLETE_LATER);
}

enum status heddle_node_get_set(struct graph_node *node, void *parameters) {
    struct node_description description;
    RETURN_IF_FAILED(heddle_node_get(node, NODE_SET, &description));
    if (parameters == NULL)
        return STATUS_INVALID_VALUE;
    const struct region *to = &description.transfer.to;
    struct extent extent = description.transfer.extent;
    if (extent.depth > 1 && rows_in_slice(to) != extent.height)
        return heddle_unsupported("reading the parameters of a node that sets a 3D box");
    uint32_t size = description.transfer.value_size;
    struct set_parameters set = {to->address, to->pitch,           description.transfer.value,
                                 size,        extent.width / size, extent.height * extent.depth};
    memcpy(parameters, &set, sizeof(set));
    return STATUS_OK;
}
