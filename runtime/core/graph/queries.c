/* What a program may ask of a graph, and the attributes of kernel nodes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/graph/nodes.h"

/* The caller's arrays, any of which may be NULL. */
struct listing {
    struct graph_node **nodes, **ends;
    struct graph_edge *data;
    size_t room, count;
    bool is_lossy;
};

static void list_item(struct listing *listing, struct graph_node *node, struct graph_node *end,
                      struct graph_edge data) {
    size_t index = listing->count++;
    if (listing->nodes == NULL || index >= listing->room)
        return;
    listing->nodes[index] = node;
    if (listing->ends != NULL)
        listing->ends[index] = end;
    if (listing->data != NULL)
        listing->data[index] = data;
    else
        listing->is_lossy |= !is_plain_edge(data);
}

/* On success, holds the lock, as `locked` says that it does. */
static enum status begin_listing(enum status locked, struct listing *listing, const size_t *count) {
    RETURN_IF_FAILED(locked);
    if (count == NULL || (listing->nodes == NULL && listing->data != NULL))
        return graph_unlock(STATUS_INVALID_VALUE);
    listing->room = listing->nodes != NULL ? *count : SIZE_MAX;
    return STATUS_OK;
}

static enum status end_listing(struct listing *listing, size_t *count) {
    *count = MIN_OF(listing->count, listing->room);
    while (listing->nodes != NULL && listing->count < listing->room)
        list_item(listing, NULL, NULL, (struct graph_edge){0});
    return graph_unlock(listing->is_lossy ? STATUS_LOSSY_QUERY : STATUS_OK);
}

enum status heddle_graph_nodes(struct graph *graph, bool only_roots, struct graph_node **nodes,
                               size_t *count) {
    struct listing listing = {.nodes = nodes};
    RETURN_IF_FAILED(begin_listing(lock_graph(graph), &listing, count));
    for (size_t i = 0; i < graph->all.count; i++)
        if (!only_roots || graph->all.nodes[i]->dependencies.count == 0)
            list_item(&listing, graph->all.nodes[i], NULL, (struct graph_edge){0});
    return end_listing(&listing, count);
}

enum status heddle_graph_edges(struct graph *graph, struct graph_node **from,
                               struct graph_node **to, struct graph_edge *data, size_t *count) {
    struct listing listing = {.nodes = from, .ends = to, .data = data};
    RETURN_IF_FAILED(begin_listing(lock_graph(graph), &listing, count));
    if ((from == NULL) != (to == NULL))
        return graph_unlock(STATUS_INVALID_VALUE);
    for (size_t i = 0; i < graph->all.count; i++) {
        const struct node_list *list = &graph->all.nodes[i]->dependencies;
        for (size_t j = 0; j < list->count; j++)
            list_item(&listing, list->nodes[j], graph->all.nodes[i], list->data[j]);
    }
    return end_listing(&listing, count);
}

enum status heddle_node_neighbours(struct graph_node *node, bool wants_dependents,
                                   struct graph_node **nodes, struct graph_edge *data,
                                   size_t *count) {
    struct listing listing = {.nodes = nodes, .data = data};
    RETURN_IF_FAILED(begin_listing(lock_node(node), &listing, count));
    const struct node_list *list = wants_dependents ? &node->dependents : &node->dependencies;
    for (size_t i = 0; i < list->count; i++)
        list_item(&listing, list->nodes[i], NULL, list->data[i]);
    return end_listing(&listing, count);
}

enum status heddle_node_type(struct graph_node *node, unsigned *type) {
    RETURN_IF_FAILED(lock_node(node));
    if (type != NULL)
        *type = type_of(node);
    return graph_unlock(type != NULL ? STATUS_OK : STATUS_INVALID_VALUE);
}

/* On success, holds the lock. */
static enum status lock_typed(const struct graph_node *node, enum node_type type) {
    RETURN_IF_FAILED(lock_node(node));
    return type_of(node) == type ? STATUS_OK : graph_unlock(STATUS_INVALID_VALUE);
}

enum status heddle_node_get(struct graph_node *node, enum node_type type,
                            struct node_description *description) {
    RETURN_IF_FAILED(lock_typed(node, type));
    *description = node->operation->description;
    if (type == NODE_CHILD)
        description->child = node->child;
    if (type == NODE_KERNEL && description->launch.function == NULL)
        return graph_unlock(heddle_unsupported("reading the parameters of a library call's node"));
    return graph_unlock(STATUS_OK);
}

static enum status lock_attribute(const struct graph_node *node, int attribute, const void *value) {
    RETURN_IF_FAILED(lock_typed(node, NODE_KERNEL));
    return value != NULL && attribute > ATTRIBUTE_IGNORED && attribute < ATTRIBUTE_COUNT
               ? STATUS_OK
               : graph_unlock(STATUS_INVALID_VALUE);
}

enum status heddle_node_get_attribute(struct graph_node *node, int attribute, void *value) {
    RETURN_IF_FAILED(lock_attribute(node, attribute, value));
    memset(value, 0, ATTRIBUTE_SIZE);
    if (attribute == ATTRIBUTE_COOPERATIVE)
        *(int *)value = operation_is_cooperative(node->operation);
    else if (node->attributes != NULL)
        memcpy(value, node->attributes[attribute], ATTRIBUTE_SIZE);
    return graph_unlock(STATUS_OK);
}

/* Takes the lock held, and releases it. */
static enum status set_cooperative(struct graph_node *node, bool is_cooperative) {
    struct operation *operation = node->operation;
    operation->references++;
    graph_unlock(STATUS_OK);
    RETURN_IF_FAILED(operation_make_cooperative(&operation, is_cooperative));
    enum status status = lock_node(node);
    if (status == STATUS_OK) {
        node_assign(node, operation);
        graph_unlock(status);
    }
    operation_release(operation);
    return status;
}

enum status heddle_node_set_attribute(struct graph_node *node, int attribute, const void *value) {
    RETURN_IF_FAILED(lock_attribute(node, attribute, value));
    struct launch_request request = {0};
    enum status status = heddle_launch_apply_attribute(&request, attribute, value);
    if (status != STATUS_OK)
        return graph_unlock(status);
    if (attribute == ATTRIBUTE_COOPERATIVE)
        return set_cooperative(node, request.is_cooperative);
    if (node->attributes == NULL &&
        (node->attributes = calloc(ATTRIBUTE_COUNT, ATTRIBUTE_SIZE)) == NULL)
        return graph_unlock(STATUS_OUT_OF_MEMORY);
    memcpy(node->attributes[attribute], value, ATTRIBUTE_SIZE);
    return graph_unlock(STATUS_OK);
}

enum status heddle_node_copy_attributes(struct graph_node *to, struct graph_node *from) {
    static const int attributes[] = {
        ATTRIBUTE_ACCESS_POLICY_WINDOW, ATTRIBUTE_COOPERATIVE, ATTRIBUTE_PRIORITY,
        ATTRIBUTE_DOMAIN_MAP,           ATTRIBUTE_DOMAIN,      ATTRIBUTE_SHARED_CARVEOUT};
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        alignas(uint64_t) char value[ATTRIBUTE_SIZE];
        RETURN_IF_FAILED(heddle_node_get_attribute(from, attributes[i], value));
        RETURN_IF_FAILED(heddle_node_set_attribute(to, attributes[i], value));
    }
    return STATUS_OK;
}

/* A kernel's name is a PTX identifier, so it needs no escapes. */
static const char *label_of(const struct graph_node *node) {
    static const char *const labels[] = {
        [NODE_KERNEL] = "library call",
        [NODE_COPY] = "memcpy",
        [NODE_SET] = "memset",
        [NODE_HOST] = "host",
        [NODE_CHILD] = "graph",
        [NODE_EMPTY] = "empty",
        [NODE_WAIT] = "event wait",
        [NODE_RECORD] = "event record",
        [NODE_ALLOCATE] = "allocation",
        [NODE_FREE] = "free",
        [NODE_WORD] = "memory operation",
    };
    struct function_info info;
    return type_of(node) == NODE_KERNEL &&
                   heddle_function_info(node->operation->description.launch.function, &info) ==
                       STATUS_OK
               ? info.name
               : labels[type_of(node)];
}

static void print_nodes(FILE *file, const struct graph *graph) {
    for (size_t i = 0; i < graph->all.count; i++) {
        const struct graph_node *node = graph->all.nodes[i];
        fprintf(file, "n%" PRIu64 " [label=\"%s\"];\n", node->id, label_of(node));
        for (size_t j = 0; j < node->dependencies.count; j++)
            fprintf(file, "n%" PRIu64 " -> n%" PRIu64 ";\n", node->dependencies.nodes[j]->id,
                    node->id);
        if (node->child != NULL) {
            fprintf(file, "subgraph cluster_n%" PRIu64 " {\n", node->id);
            print_nodes(file, node->child);
            fputs("}\n", file);
        }
    }
}

enum status heddle_graph_print(struct graph *graph, const char *path) {
    RETURN_IF_FAILED(lock_graph(graph));
    FILE *file = path != NULL ? fopen(path, "we") : NULL;
    if (file == NULL)
        return graph_unlock(path != NULL ? STATUS_OPERATING_SYSTEM : STATUS_INVALID_VALUE);
    fputs("digraph heddle {\n", file);
    print_nodes(file, graph);
    fputs("}\n", file);
    return graph_unlock((ferror(file) | fclose(file)) == 0 ? STATUS_OK : STATUS_OPERATING_SYSTEM);
}
