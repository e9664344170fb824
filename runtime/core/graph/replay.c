/* A launch queues the nodes' prepared commands in an order that respects the edges. A chain of
 * nodes goes into one lane. The first lane is the launch's stream, and each other is a stream that
 * lasts for this launch, so that branches run at once. */
#include <string.h>

#include "runtime/core/graph/nodes.h"
#include "runtime/core/internal/capture.h"
#include "runtime/core/internal/code.h"

enum { MOST_LANES = 16 };

/* Kahn's algorithm. A node's mark counts the dependencies that are not yet in the order. */
static enum status sort_nodes(struct graph *graph) {
    struct node_list *order = &graph->order;
    for (size_t i = 0; i < graph->all.count; i++) {
        struct graph_node *node = graph->all.nodes[i];
        node->mark = node->dependencies.count;
        if (node->mark == 0 && !node_list_add(order, node, (struct graph_edge){0}))
            return STATUS_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < order->count; i++) {
        const struct node_list *next = &order->nodes[i]->dependents;
        for (size_t j = 0; j < next->count; j++)
            if (--next->nodes[j]->mark == 0 &&
                !node_list_add(order, next->nodes[j], (struct graph_edge){0}))
                return STATUS_OUT_OF_MEMORY;
    }
    return STATUS_OK;
}

/* The lowest lane that ends in one of the node's dependencies, or MOST_LANES. */
static unsigned find_chain(const struct graph_node *node, struct graph_node *const *lane_ends) {
    unsigned lane = MOST_LANES;
    for (size_t i = 0; i < node->dependencies.count; i++) {
        const struct graph_node *dependency = node->dependencies.nodes[i];
        if (lane_ends[dependency->lane] == dependency)
            lane = MIN_OF(lane, dependency->lane);
    }
    return lane;
}

enum status plan_launches(struct graph *graph, bool *has_cycle) {
    RETURN_IF_FAILED(sort_nodes(graph));
    if ((*has_cycle = graph->order.count != graph->all.count))
        return STATUS_INVALID_VALUE;
    struct graph_node *lane_ends[MOST_LANES] = {0};
    for (size_t i = 0, chains = 0; i < graph->order.count; i++) {
        struct graph_node *node = graph->order.nodes[i];
        node->lane = find_chain(node, lane_ends);
        if (node->lane == MOST_LANES)
            node->lane = chains++ % MOST_LANES;
        lane_ends[node->lane] = node;
        graph->lane_count = MAX_OF(graph->lane_count, node->lane + 1);
        for (size_t j = 0; j < node->dependencies.count; j++)
            node->dependencies.nodes[j]->is_awaited |=
                node->dependencies.nodes[j]->lane != node->lane;
        if (node->child != NULL)
            RETURN_IF_FAILED(plan_launches(node->child, has_cycle));
    }
    return STATUS_OK;
}

static enum status wait_in(struct stream *stream, struct marker marker) {
    if (marker.stream == stream)
        return STATUS_OK;
    if (enabled_checks != 0 && marker.stream != NULL)
        checker_follow_stream(timeline_of(stream), &marker.stream->timeline);
    struct command command = {.kind = COMMAND_WAIT, .awaited = marker};
    scheduler_lock();
    enum status status =
        marker_is_reached(marker) ? STATUS_OK : queue_append(stream, &command, NULL);
    scheduler_unlock();
    return status;
}

/* Work that runs at once writes to its payload, which other executable graphs may share. */
static enum status replay_work(const struct operation *operation, struct stream *stream) {
    const struct node_description *description = &operation->description;
    if (description->type == NODE_KERNEL && description->launch.function != NULL &&
        !is_function(description->launch.function))
        return STATUS_INVALID_VALUE; /* its module has been unloaded */
    struct work work = operation->work;
    work.payload = __builtin_alloca_with_align(work.payload_size, 8 * CACHE_LINE);
    memcpy(work.payload, operation->work.payload, work.payload_size);
    work.ignores_depth = true;
    if (work.kind->estimate != NULL)
        work.kind->estimate(&work);
    return queue_submit_work(stream, &work, false);
}

static enum status replay(const struct graph *graph, struct stream *stream);

static enum status replay_node(const struct graph_node *node, struct stream *stream) {
    const struct node_description *description = &node->operation->description;
    if (node->operation->work.kind != NULL)
        return node->is_disabled ? STATUS_OK : replay_work(node->operation, stream);
    switch (description->type) {
    case NODE_HOST:
        return heddle_stream_call(stream, description->host.function, description->host.data);
    case NODE_CHILD:
        return replay(node->child, stream);
    case NODE_WAIT:
        return queue_wait_for_event(stream, description->event);
    case NODE_RECORD:
        return heddle_event_record(description->event, stream, 0);
    default:
        return STATUS_OK;
    }
}

static enum status fill_lanes(const struct graph *graph, struct stream **lanes) {
    struct marker start = {0};
    if (graph->lane_count > 1)
        RETURN_IF_FAILED(queue_mark(lanes[0], &start));
    for (unsigned i = 1; i < graph->lane_count; i++) {
        RETURN_IF_FAILED(
            stream_create(lanes[0]->context, STREAM_NON_BLOCKING, lanes[0]->priority, &lanes[i]));
        RETURN_IF_FAILED(wait_in(lanes[i], start));
    }
    for (size_t i = 0; i < graph->order.count; i++) {
        struct graph_node *node = graph->order.nodes[i];
        for (size_t j = 0; j < node->dependencies.count; j++)
            if (node->dependencies.nodes[j]->lane != node->lane)
                RETURN_IF_FAILED(wait_in(lanes[node->lane], node->dependencies.nodes[j]->end));
        RETURN_IF_FAILED(replay_node(node, lanes[node->lane]));
        if (node->is_awaited)
            RETURN_IF_FAILED(queue_mark(lanes[node->lane], &node->end));
    }
    return STATUS_OK;
}

static enum status join_lane(struct stream *stream, struct stream *lane) {
    struct marker end;
    enum status status = queue_mark(lane, &end);
    heddle_stream_destroy(lane);
    return status == STATUS_OK ? wait_in(stream, end) : status;
}

static enum status replay(const struct graph *graph, struct stream *stream) {
    struct stream *lanes[MOST_LANES] = {stream};
    enum status status = fill_lanes(graph, lanes);
    for (unsigned i = 1; i < graph->lane_count && lanes[i] != NULL; i++) {
        enum status joined = join_lane(stream, lanes[i]);
        status = status == STATUS_OK ? joined : status;
    }
    return status;
}

static enum status launch(struct graph_exec *exec, struct stream *stream) {
    const struct graph *graph = exec->graph;
    size_t memory_count = graph->has_memory_nodes ? graph->order.count : 0;
    for (size_t i = 0; i < memory_count; i++)
        RETURN_IF_FAILED(
            memory_node_check(graph->order.nodes[i]->operation, exec->flags & EXEC_AUTO_FREE));
    RETURN_IF_FAILED(wait_in(stream, exec->end));
    enum status status = replay(graph, stream);
    RETURN_IF_FAILED(queue_mark(stream, &exec->end));
    for (size_t i = 0; i < memory_count; i++)
        memory_node_commit(graph->order.nodes[i]->operation, exec->end);
    return status;
}

/* An executable graph is as ready as it can be from the start. */
enum status heddle_exec_upload(struct graph_exec *exec, struct stream *stream) {
    RETURN_IF_FAILED(stream_resolve(stream, &stream));
    if (!is_exec(exec))
        return STATUS_INVALID_VALUE;
    return is_diverted(stream) ? capture_refuse(stream) : STATUS_OK;
}

enum status heddle_exec_launch(struct graph_exec *exec, struct stream *stream) {
    RETURN_IF_FAILED(stream_resolve(stream, &stream));
    RETURN_IF_FAILED(heddle_exec_upload(exec, stream));
    RETURN_IF_FAILED(queue_limit_depth(stream));
    pthread_mutex_lock(&exec->lock);
    enum status status = launch(exec, stream);
    pthread_mutex_unlock(&exec->lock);
    return status;
}
