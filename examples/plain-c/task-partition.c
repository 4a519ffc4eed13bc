/* Girkar's best-first search, on a graph as `cellsim generate task-graph` writes it. Like the
   workload, it keeps only the decisions of an open solution, and follows each path twice: with the
   undecided edges free, and with them paid for. Usage: task-partition <graph.dot */
#include "common.h"

#define NODES 64
#define EDGES 96
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { UNDECIDED, INTRA, INTER };

struct lengths {
    uint64_t free, paid;
};

/* The edges between two groups. Every link into a group comes before every link out of it. */
struct link {
    int from, to, flags, rank;
    struct lengths cost;
} __attribute__((aligned(16)));

struct graph {
    int links, leaders[NODES];
    uint64_t weights[NODES];
    struct link link[EDGES];
};

struct partial {
    uint64_t bound;
    int depth;
    char decisions[EDGES];
};

static struct graph original, current, trial;
static struct link *by_rank[EDGES];
static struct partial *heap[1 << 20];
static int nodes, open_count;
static uint64_t ceiling, best;

static void copy(struct graph *to, const struct graph *from)
{
    for (int node = 0; node < nodes; node++)
        to->leaders[node] = from->leaders[node], to->weights[node] = from->weights[node];
    for (int at = 0; at < from->links; at++)
        to->link[at] = from->link[at];
    to->links = from->links;
}

static struct lengths critical_path(const struct graph *graph)
{
    struct lengths finish[NODES], longest = {0, 0};

    for (int node = 0; node < nodes; node++) {
        finish[node].free = finish[node].paid = graph->weights[node];
        longest.free = longest.paid = MAX(longest.free, graph->weights[node]);
    }
    for (const struct link *link = graph->link; link < graph->link + graph->links; link++) {
        struct lengths *from = &finish[link->from], *to = &finish[link->to];
        uint64_t free = from->free + link->cost.free + graph->weights[link->to];
        uint64_t paid = from->paid + link->cost.paid + graph->weights[link->to];

        *to = (struct lengths){MAX(to->free, free), MAX(to->paid, paid)};
        longest = (struct lengths){MAX(longest.free, free), MAX(longest.paid, paid)};
    }
    return longest;
}

/* Fuses two linked groups and all between them, unless that would absorb an inter edge. */
static int fuse(struct graph *graph, int first, int last)
{
    char downstream[NODES] = {0}, inside[NODES] = {0};
    struct link later[EDGES], *twins[NODES], *kept = graph->link, *moved = later;
    struct link *end = graph->link + graph->links;

    memset(twins, 0, nodes * sizeof *twins);
    downstream[first] = inside[last] = 1;
    for (struct link *link = graph->link; link < end; link++)
        downstream[link->to] |= downstream[link->from];
    for (struct link *link = end; link-- > graph->link;)
        inside[link->from] |= inside[link->to] & downstream[link->from];
    for (struct link *at = graph->link; at < end; at++) {
        struct link link = *at;
        int leaves = inside[link.from], enters = inside[link.to];
        struct link **place = downstream[link.to] && !enters ? &moved : &kept;

        if (leaves && enters) {
            if (link.flags & INTER)
                return 0;
            graph->weights[first] += graph->weights[link.to];
            graph->weights[link.to] = 0;
            continue;
        }
        if (leaves || enters) {
            struct link **twin = &twins[enters ? link.from : link.to];

            if (*twin) {
                (*twin)->flags |= link.flags;
                (*twin)->cost.free += link.cost.free, (*twin)->cost.paid += link.cost.paid;
                continue;
            }
            *twin = *place;
            *(leaves ? &link.from : &link.to) = first;
        }
        *(*place)++ = link;
    }
    for (struct link *link = later; link < moved; link++)
        *kept++ = *link;
    graph->links = kept - graph->link;
    for (int node = 0; node < nodes; node++)
        if (inside[graph->leaders[node]])
            graph->leaders[node] = first;
    return 1;
}

static void replay(const struct partial *partial)
{
    copy(&current, &original);
    for (struct link *link = current.link; link < current.link + current.links; link++)
        if ((link->flags = partial->decisions[link->rank]) == INTER)
            link->cost.free = link->cost.paid;
    for (int at = 0; at < current.links; at++)
        if (current.link[at].flags & INTRA) {
            fuse(&current, current.link[at].from, current.link[at].to);
            at = -1;
        }
}

static int precedes(const struct partial *a, const struct partial *b)
{
    return a->bound != b->bound ? a->bound < b->bound : a->depth > b->depth;
}

static struct partial *pop(void)
{
    struct partial *top = heap[0], *last = heap[--open_count];
    int hole = 0;

    for (int child; (child = 2 * hole + 1) < open_count; hole = child) {
        child += child + 1 < open_count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], last))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = last;
    return top;
}

/* Queues the child whose graph this is, unless it is complete or cannot win. */
static struct partial *assess(const struct graph *graph, const struct partial *parent, int decision)
{
    struct lengths path = critical_path(graph);
    int depth = parent->depth + 1, hole = open_count;

    best = path.paid < best ? path.paid : best;
    if (path.free >= ceiling)
        return NULL;
    while (depth < original.links &&
           graph->leaders[by_rank[depth]->from] == graph->leaders[by_rank[depth]->to])
        depth++;
    if (depth == original.links) {
        ceiling = path.free;
        return NULL;
    }
    struct partial *child = memcpy(malloc(sizeof *child), parent, sizeof *child);

    child->bound = path.free, child->depth = depth, child->decisions[parent->depth] = decision;
    for (open_count++; hole && precedes(child, heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    return heap[hole] = child;
}

static void search(void)
{
    struct partial *intra = NULL, *inter = NULL;

    ceiling = best = critical_path(&original).paid;
    heap[open_count++] = calloc(1, sizeof(struct partial));
    while (open_count && heap[0]->bound < ceiling) {
        struct partial *parent = pop();

        if (parent == intra)
            copy(&current, &trial);
        else if (parent != inter)
            replay(parent);
        struct link *edge = by_rank[parent->depth], *link = current.link;
        int from = current.leaders[edge->from], to = current.leaders[edge->to];

        copy(&trial, &current);
        intra = fuse(&trial, from, to) ? assess(&trial, parent, INTRA) : NULL;
        while (link->from != from || link->to != to)
            link++;
        link->cost.free += edge->cost.paid, link->flags |= INTER;
        inter = assess(&current, parent, INTER);
        free(parent);
    }
}

static int heavier_first(const void *a, const void *b)
{
    return (int)(*(struct link **)b)->cost.paid - (int)(*(struct link **)a)->cost.paid;
}

int main(void)
{
    char line[256];

    while (fgets(line, sizeof line, stdin)) {
        struct link *link = by_rank[original.links] = &original.link[original.links];

        if (sscanf(line, " t%d -> t%d [Weight=%llu", &link->from, &link->to, &link->cost.paid) == 3)
            original.links++;
        else if (sscanf(line, " t%d [Weight=%llu", &original.leaders[nodes], &original.weights[nodes]) == 2)
            nodes++;
    }
    qsort(by_rank, original.links, sizeof *by_rank, heavier_first);
    for (int rank = 0; rank < original.links; rank++)
        by_rank[rank]->rank = rank;
    long long began = now();
    search();
    return report(began, best);
}
