/* Address spaces, as persistent balanced trees: a fork shares its parent's tree, and a later change
 * to either copies only the paths that it touches. */
#ifndef PD_TIMELINE_MAPS_H
#define PD_TIMELINE_MAPS_H

#include "base/vector.h"

/* The addresses from `start` up to `end` show an image, beginning at `position` in it. */
typedef struct pd_map {
    uint64_t start, end, position;
    uint32_t image;
} pd_map;

/* A counted reference to a tree in a pd_map_pool. 0 is the empty tree. */
typedef uint32_t pd_map_tree;

typedef struct pd_map_node {
    pd_map map;
    pd_map_tree child[2];
    uint32_t references, height;
} pd_map_node;

/* Holds the nodes of all the trees of one recording. */
typedef struct pd_map_pool {
    pd_context *cx;
    PD_VECTOR(pd_map_node) nodes;
    pd_map_tree unused; /* a list, through child[0] */
} pd_map_pool;

/* False if there is no memory. Later failures lose maps, but by then the run has been stopped. */
PD_MUST_USE bool pd_map_pool_open(pd_map_pool *pool, pd_context *cx);

/* Makes `*tree` one more reference to `other`. */
void pd_map_tree_assign(pd_map_pool *pool, pd_map_tree *tree, pd_map_tree other);

/* Older maps are removed, trimmed or split to make space. `map` is not empty. */
void pd_map_tree_insert(pd_map_pool *pool, pd_map_tree *tree, pd_map map);
void pd_map_tree_erase(pd_map_pool *pool, pd_map_tree *tree, uint64_t start, uint64_t end);

/* The map at `address`, or NULL. It lasts until the pool changes. */
static inline const pd_map *pd_map_tree_find(const pd_map_pool *pool, pd_map_tree tree,
                                             uint64_t address) {
    while (tree) {
        const pd_map_node *node = &PD_AT(&pool->nodes, tree);
        if (address - node->map.start < node->map.end - node->map.start) return &node->map;
        tree = node->child[address > node->map.start];
    }
    return NULL;
}

static inline uint64_t pd_map_position(const pd_map *map, uint64_t address) {
    return address - map->start + map->position;
}

#endif
