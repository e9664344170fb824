/* Making, copying and destroying graphs, nodes and edges. */
#include <stdlib.h>
#include <string.h>

#include "runtime/core/graph/nodes.h"
#include "runtime/core/internal/handles.h"

enum { DEEPEST_CHILD = 256 };

static struct handle_table graphs = HANDLE_TABLE(struct graph);
static struct handle_table nodes = HANDLE_TABLE(struct graph_node);
static struct lock lock;

void graph_lock(void) {
    lock_acquire(&lock);
}

enum status graph_unlock(enum status status) {
    lock_release(&lock);
    return status;
}

bool is_node(const struct graph_node *node) {
    return handle_is_live(&nodes, node);
}

static enum status lock_handle(struct handle_table *table, const void *handle) {
    RETURN_IF_FAILED(check_initialized());
    graph_lock();
    return handle_is_live(table, handle) ? STATUS_OK : graph_unlock(STATUS_INVALID_VALUE);
}

enum status lock_graph(const struct graph *graph) {
    return lock_handle(&graphs, graph);
}

enum status lock_node(const struct graph_node *node) {
    return lock_handle(&nodes, node);
}

bool node_list_add(struct node_list *list, struct graph_node *node, struct graph_edge data) {
    if (list->count == list->capacity) {
        size_t capacity = MAX_OF(2 * list->capacity, 2);
        void *grown = reallocarray(list->nodes, capacity, sizeof(*list->nodes));
        if (grown == NULL)
            return false;
        list->nodes = grown;
        if ((grown = reallocarray(list->data, capacity, sizeof(data))) == NULL)
            return false;
        list->data = grown;
        list->capacity = capacity;
    }
    list->nodes[list->count] = node;
    list->data[list->count++] = data;
    return true;
}

void node_list_free(struct node_list *list) {
    free(list->nodes);
    free(list->data);
    *list = (struct node_list){0};
}

/* The list's count, if the node isn't there. */
static size_t find_in(const struct node_list *list, const struct graph_node *node) {
    for (size_t i = list->count; i-- > 0;)
        if (list->nodes[i] == node)
            return i;
    return list->count;
}

static void remove_from(struct node_list *list, const struct graph_node *node) {
    size_t index = find_in(list, node), rest = --list->count - index;
    memmove(list->nodes + index, list->nodes + index + 1, rest * sizeof(*list->nodes));
    memmove(list->data + index, list->data + index + 1, rest * sizeof(*list->data));
}

static bool has_edge(const struct graph_node *from, const struct graph_node *to) {
    return from->dependents.count < to->dependencies.count
               ? find_in(&from->dependents, to) != from->dependents.count
               : find_in(&to->dependencies, from) != to->dependencies.count;
}

static enum status add_edge(struct graph_node *from, struct graph_node *to,
                            struct graph_edge data) {
    if (!node_list_add(&from->dependents, to, data))
        return STATUS_OUT_OF_MEMORY;
    if (node_list_add(&to->dependencies, from, data))
        return STATUS_OK;
    from->dependents.count--;
    return STATUS_OUT_OF_MEMORY;
}

static void remove_edge(struct graph_node *from, struct graph_node *to) {
    remove_from(&from->dependents, to);
    remove_from(&to->dependencies, from);
}

struct graph *graph_create(bool is_public) {
    struct graph *graph = handle_create(&graphs);
    if (graph == NULL)
        return NULL;
    graph->id = new_unique_id();
    if (is_public)
        handle_publish(graph);
    return graph;
}

static void release_node(struct graph_node *node, struct marker last_use) {
    operation_release(node->operation);
    if (node->child != NULL)
        graph_free(node->child, last_use);
    node_list_free(&node->dependencies);
    node_list_free(&node->dependents);
    free(node->attributes);
    handle_free(&nodes, node);
}

void graph_free(struct graph *graph, struct marker last_use) {
    for (size_t i = 0; i < graph->all.count; i++)
        release_node(graph->all.nodes[i], last_use);
    node_list_free(&graph->all);
    node_list_free(&graph->order);
    holdings_release(graph->holdings, last_use);
    handle_free(&graphs, graph);
}

static void destroy_node(struct graph_node *node) {
    while (node->dependencies.count != 0)
        remove_edge(node->dependencies.nodes[node->dependencies.count - 1], node);
    while (node->dependents.count != 0)
        remove_edge(node, node->dependents.nodes[node->dependents.count - 1]);
    struct node_list *all = &node->graph->all;
    remove_from(all, node);
    for (size_t i = node->index; i < all->count; i++)
        all->nodes[i]->index = i;
    release_node(node, (struct marker){0});
}

void node_assign(struct graph_node *node, struct operation *operation) {
    operation->references++;
    operation_release(node->operation);
    node->operation = operation;
}

static struct graph_node *append_node(struct graph *graph, struct operation *operation) {
    struct graph_node *node = handle_create(&nodes);
    if (node == NULL)
        return NULL;
    *node = (struct graph_node){.graph = graph,
                                .index = graph->all.count,
                                .id = new_unique_id(),
                                .original_id = UINT64_MAX};
    if (!node_list_add(&graph->all, node, (struct graph_edge){0})) {
        handle_free(&nodes, node);
        return NULL;
    }
    node_assign(node, operation);
    graph->has_memory_nodes |= operation->memory != NULL;
    if (handle_is_live(&graphs, graph))
        handle_publish(node);
    return node;
}

static enum status copy_node(struct graph *copy, const struct graph_node *original) {
    struct graph_node *node = append_node(copy, original->operation);
    if (node == NULL)
        return STATUS_OUT_OF_MEMORY;
    node->original_id = original->id;
    if (original->attributes != NULL) {
        if ((node->attributes = calloc(ATTRIBUTE_COUNT, ATTRIBUTE_SIZE)) == NULL)
            return STATUS_OUT_OF_MEMORY;
        memcpy(node->attributes, original->attributes, (size_t)ATTRIBUTE_COUNT * ATTRIBUTE_SIZE);
    }
    return original->child == NULL
               ? STATUS_OK
               : graph_copy(original->child, copy->depth + 1, is_node(node), &node->child);
}

static enum status copy_contents(struct graph *copy, const struct graph *graph) {
    for (size_t i = 0; i < graph->all.count; i++)
        RETURN_IF_FAILED(copy_node(copy, graph->all.nodes[i]));
    for (size_t i = 0; i < graph->all.count; i++) {
        const struct node_list *from = &graph->all.nodes[i]->dependencies;
        for (size_t j = 0; j < from->count; j++)
            RETURN_IF_FAILED(add_edge(copy->all.nodes[from->nodes[j]->index], copy->all.nodes[i],
                                      from->data[j]));
    }
    return holdings_copy(&copy->holdings, graph->holdings);
}

enum status graph_copy(const struct graph *graph, unsigned depth, bool is_public,
                       struct graph **result) {
    if (depth > DEEPEST_CHILD)
        return heddle_unsupported("a graph that lies in more than 256 others");
    if (graph->has_memory_nodes && is_public) /* the manual forbids it */
        return STATUS_NOT_SUPPORTED;
    struct graph *copy = graph_create(is_public);
    if (copy == NULL)
        return STATUS_OUT_OF_MEMORY;
    copy->depth = depth;
    enum status status = copy_contents(copy, graph);
    if (status == STATUS_OK)
        *result = copy;
    else
        graph_free(copy, (struct marker){0});
    return status;
}

static int compare_original(const void *id, const void *node) {
    uint64_t a = *(const uint64_t *)id, b = (*(struct graph_node *const *)node)->original_id;
    return (a > b) - (a < b);
}

struct graph_node *graph_find_clone(const struct graph *clone, const struct graph_node *original) {
    const struct node_list *all = &clone->all;
    if (all->count == 0)
        return NULL;
    struct graph_node **found =
        bsearch(&original->id, all->nodes, all->count, sizeof(*all->nodes), compare_original);
    struct graph_node *node = found != NULL ? *found : NULL;
    for (size_t i = 0; node == NULL && i < all->count; i++)
        if (all->nodes[i]->child != NULL)
            node = graph_find_clone(all->nodes[i]->child, original);
    return node;
}

static bool lies_in(const struct graph_node *node, const struct graph *graph) {
    return is_node(node) && node->graph == graph;
}

enum status check_edges(const struct graph *graph, struct edges edges) {
    uint64_t mark = new_unique_id();
    for (size_t i = 0; i < edges.count; i++) {
        if (edges.nodes == NULL || !lies_in(edges.nodes[i], graph) || edges.nodes[i]->mark == mark)
            return STATUS_INVALID_VALUE;
        edges.nodes[i]->mark = mark;
    }
    return STATUS_OK;
}

static enum status copy_child(const struct graph *parent, const struct graph *graph,
                              struct graph **child) {
    return handle_is_live(&graphs, graph) ? graph_copy(graph, parent->depth + 1, true, child)
                                          : STATUS_INVALID_VALUE;
}

static enum status replace_child(struct graph_node *node, const struct graph *graph) {
    struct graph *old = node->child;
    RETURN_IF_FAILED(copy_child(node->graph, graph, &node->child));
    graph_free(old, (struct marker){0});
    return STATUS_OK;
}

static enum status add_node(struct graph *graph, struct edges dependencies,
                            struct operation *operation, struct graph_node **result) {
    enum node_type type = operation->description.type;
    RETURN_IF_FAILED(check_edges(graph, dependencies));
    if (result == NULL || (type == NODE_CHILD && operation->description.child == graph))
        return STATUS_INVALID_VALUE;
    if (type == NODE_ALLOCATE || type == NODE_FREE)
        RETURN_IF_FAILED(memory_node_bind(graph, dependencies, operation));
    struct graph *child = NULL; /* copied first, since it may hold this very graph */
    if (type == NODE_CHILD)
        RETURN_IF_FAILED(copy_child(graph, operation->description.child, &child));
    struct graph_node *node = append_node(graph, operation);
    if (node == NULL) {
        if (child != NULL)
            graph_free(child, (struct marker){0});
        return STATUS_OUT_OF_MEMORY;
    }
    node->child = child;
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < dependencies.count; i++)
        status = add_edge(dependencies.nodes[i], node, edge_data(dependencies, i));
    if (status == STATUS_OK)
        *result = node;
    else
        destroy_node(node);
    return status;
}

enum status graph_add(struct graph *graph, struct edges dependencies, struct operation *operation,
                      struct graph_node **result) {
    enum status status = add_node(graph, dependencies, operation, result);
    operation_release(operation);
    return status;
}

enum status heddle_graph_create(unsigned flags, struct graph **result) {
    RETURN_IF_FAILED(check_initialized());
    if (flags != 0 || result == NULL)
        return STATUS_INVALID_VALUE;
    *result = graph_create(true);
    return *result != NULL ? STATUS_OK : STATUS_OUT_OF_MEMORY;
}

static bool holds_capture(const struct graph *graph) {
    bool is_found = graph != NULL && graph->is_being_captured;
    for (size_t i = 0; graph != NULL && !is_found && i < graph->all.count; i++)
        is_found = holds_capture(graph->all.nodes[i]->child);
    return is_found;
}

enum status heddle_graph_destroy(struct graph *graph) {
    RETURN_IF_FAILED(lock_graph(graph));
    if (graph->depth != 0)
        return graph_unlock(STATUS_INVALID_VALUE);
    if (holds_capture(graph))
        return graph_unlock(STATUS_ILLEGAL_STATE);
    graph_free(graph, (struct marker){0});
    return graph_unlock(STATUS_OK);
}

enum status heddle_graph_clone(struct graph *graph, struct graph **result) {
    RETURN_IF_FAILED(lock_graph(graph));
    return graph_unlock(result != NULL ? graph_copy(graph, 0, true, result) : STATUS_INVALID_VALUE);
}

enum status heddle_graph_find_clone(struct graph *clone, struct graph_node *original,
                                    struct graph_node **result) {
    RETURN_IF_FAILED(lock_graph(clone));
    bool is_found = result != NULL && is_node(original) &&
                    (*result = graph_find_clone(clone, original)) != NULL;
    return graph_unlock(is_found ? STATUS_OK : STATUS_INVALID_VALUE);
}

enum status heddle_graph_add(struct graph *graph, struct edges dependencies,
                             struct node_description description, struct graph_node **result) {
    struct operation *operation;
    RETURN_IF_FAILED(operation_create(&description, &operation));
    enum status status = lock_graph(graph);
    if (status == STATUS_OK)
        return graph_unlock(graph_add(graph, dependencies, operation, result));
    operation_release(operation);
    return status;
}

enum status heddle_node_set(struct graph_node *node, struct node_description description) {
    struct operation *operation;
    RETURN_IF_FAILED(operation_create_for(node, &description, &operation));
    enum status status = lock_node(node);
    if (status == STATUS_OK) {
        if (description.type != NODE_CHILD)
            node_assign(node, operation);
        else
            status = holds_capture(node->child) ? STATUS_ILLEGAL_STATE
                                                : replace_child(node, description.child);
        graph_unlock(status);
    }
    operation_release(operation);
    return status;
}

enum status heddle_node_destroy(struct graph_node *node) {
    RETURN_IF_FAILED(lock_node(node));
    if (node->graph->is_being_captured || holds_capture(node->child))
        return graph_unlock(STATUS_ILLEGAL_STATE);
    if (node->graph->has_memory_nodes)
        return graph_unlock(STATUS_NOT_SUPPORTED);
    destroy_node(node);
    return graph_unlock(STATUS_OK);
}

static bool are_ends(const struct graph *graph, struct edges from, struct graph_node *const *to,
                     size_t index) {
    return from.nodes != NULL && to != NULL && lies_in(from.nodes[index], graph) &&
           lies_in(to[index], graph) && from.nodes[index] != to[index];
}

enum status heddle_graph_connect(struct graph *graph, struct edges from,
                                 struct graph_node *const *to) {
    RETURN_IF_FAILED(lock_graph(graph));
    for (size_t i = 0; i < from.count; i++) {
        enum status status = are_ends(graph, from, to, i) && !has_edge(from.nodes[i], to[i])
                                 ? add_edge(from.nodes[i], to[i], edge_data(from, i))
                                 : STATUS_INVALID_VALUE;
        if (status == STATUS_OK)
            continue;
        while (i-- > 0)
            remove_edge(from.nodes[i], to[i]);
        return graph_unlock(status);
    }
    return graph_unlock(STATUS_OK);
}

enum status heddle_graph_disconnect(struct graph *graph, struct edges from,
                                    struct graph_node *const *to) {
    RETURN_IF_FAILED(lock_graph(graph));
    if (graph->has_memory_nodes && from.count != 0)
        return graph_unlock(STATUS_NOT_SUPPORTED);
    for (size_t i = 0; i < from.count; i++)
        if (!are_ends(graph, from, to, i) || !has_edge(from.nodes[i], to[i]))
            return graph_unlock(STATUS_INVALID_VALUE);
    for (size_t i = 0; i < from.count; i++)
        if (has_edge(from.nodes[i], to[i])) /* it may be named twice */
            remove_edge(from.nodes[i], to[i]);
    return graph_unlock(STATUS_OK);
}
