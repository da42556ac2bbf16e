/* AVL trees built from two operations, split and join. Each function takes over the references that
 * it is given. Recursion goes no deeper than a tree is high: 46 levels for 2^32 nodes. */
#include "timeline/maps.h"

enum { LOW, HIGH };

bool pd_map_pool_open(pd_map_pool *pool, pd_context *cx) {
    *pool = (pd_map_pool){.cx = cx};
    return PD_PUSH(cx, &pool->nodes); /* the empty tree, whose count means nothing */
}

static uint32_t height(const pd_map_pool *pool, pd_map_tree tree) {
    return PD_AT(&pool->nodes, tree).height;
}

/* Makes a node for `map`, with the subtree `near` on `side` and `far` on the other. */
static pd_map_tree make(pd_map_pool *pool, int side, pd_map_tree near, pd_map map,
                        pd_map_tree far) {
    pd_map_tree tree = pool->unused;
    if (tree) {
        pool->unused = PD_AT(&pool->nodes, tree).child[0];
    } else {
        uint64_t more = pool->nodes.count < UINT32_MAX ? 1 : UINT64_MAX;
        if (!PD_RESERVE(pool->cx, &pool->nodes, more)) return 0;
        tree = (pd_map_tree)PD_ADD_UNSET(&pool->nodes, 1);
    }
    pd_map_node *node = &PD_AT(&pool->nodes, tree);
    node->map = map;
    node->child[side] = near;
    node->child[!side] = far;
    node->references = 1;
    node->height = (uint32_t)pd_max(height(pool, near), height(pool, far)) + 1;
    return tree;
}

/* Gives up one reference to a node, and takes one to each of its children. Returns a copy of the
 * node. */
static pd_map_node take_apart(pd_map_pool *pool, pd_map_tree tree) {
    pd_map_node node = PD_AT(&pool->nodes, tree);
    if (--PD_AT(&pool->nodes, tree).references == 0 && tree) {
        PD_AT(&pool->nodes, tree).child[0] = pool->unused;
        pool->unused = tree;
    } else {
        PD_AT(&pool->nodes, node.child[LOW]).references++;
        PD_AT(&pool->nodes, node.child[HIGH]).references++;
    }
    return node;
}

/* NOLINTBEGIN(misc-no-recursion) */
static void drop(pd_map_pool *pool, pd_map_tree tree) {
    if (!tree) return;
    if (PD_AT(&pool->nodes, tree).references > 1) {
        PD_AT(&pool->nodes, tree).references--;
        return;
    }
    pd_map_node node = take_apart(pool, tree);
    drop(pool, node.child[LOW]);
    drop(pool, node.child[HIGH]);
}

/* Like make, for a `far` that may be two levels higher than `near`. */
static pd_map_tree balance(pd_map_pool *pool, int side, pd_map_tree near, pd_map map,
                           pd_map_tree far) {
    if (height(pool, far) <= height(pool, near) + 1) return make(pool, side, near, map, far);
    pd_map_node top = take_apart(pool, far);
    pd_map_tree inner = top.child[side], outer = top.child[!side];
    if (height(pool, inner) <= height(pool, outer))
        return make(pool, side, make(pool, side, near, map, inner), top.map, outer);
    pd_map_node middle = take_apart(pool, inner);
    near = make(pool, side, near, map, middle.child[side]);
    far = make(pool, side, middle.child[!side], top.map, outer);
    return make(pool, side, near, middle.map, far);
}

/* Like make, for trees of any heights. */
static pd_map_tree join(pd_map_pool *pool, int side, pd_map_tree near, pd_map map,
                        pd_map_tree far) {
    if (height(pool, far) > height(pool, near) + 1) return join(pool, !side, far, map, near);
    if (height(pool, near) <= height(pool, far) + 1) return make(pool, side, near, map, far);
    pd_map_node top = take_apart(pool, near);
    far = join(pool, side, top.child[!side], map, far);
    return balance(pool, side, top.child[side], top.map, far);
}

struct halves {
    pd_map_tree low, high;
};

/* A map that straddles `address` is cut in two. */
static struct halves split(pd_map_pool *pool, pd_map_tree tree, uint64_t address) {
    if (!tree) return (struct halves){0, 0};
    pd_map_node node = take_apart(pool, tree);
    struct halves halves;
    if (address <= node.map.start) {
        halves = split(pool, node.child[LOW], address);
        halves.high = join(pool, LOW, halves.high, node.map, node.child[HIGH]);
    } else if (address >= node.map.end) {
        halves = split(pool, node.child[HIGH], address);
        halves.low = join(pool, LOW, node.child[LOW], node.map, halves.low);
    } else {
        pd_map low = node.map, high = node.map;
        low.end = high.start = address;
        high.position = pd_map_position(&node.map, address);
        halves.low = join(pool, LOW, node.child[LOW], low, 0);
        halves.high = join(pool, LOW, 0, high, node.child[HIGH]);
    }
    return halves;
}

static pd_map_tree take_lowest(pd_map_pool *pool, pd_map_tree tree, pd_map *lowest) {
    pd_map_node node = take_apart(pool, tree);
    *lowest = node.map;
    if (!node.child[LOW]) return node.child[HIGH];
    pd_map_tree low = take_lowest(pool, node.child[LOW], lowest);
    return balance(pool, LOW, low, node.map, node.child[HIGH]);
}
/* NOLINTEND(misc-no-recursion) */

static struct halves cut_out(pd_map_pool *pool, pd_map_tree tree, uint64_t start, uint64_t end) {
    struct halves at_start = split(pool, tree, start), at_end = split(pool, at_start.high, end);
    drop(pool, at_end.low);
    return (struct halves){at_start.low, at_end.high};
}

void pd_map_tree_assign(pd_map_pool *pool, pd_map_tree *tree, pd_map_tree other) {
    PD_AT(&pool->nodes, other).references++;
    drop(pool, *tree);
    *tree = other;
}

void pd_map_tree_insert(pd_map_pool *pool, pd_map_tree *tree, pd_map map) {
    struct halves rest = cut_out(pool, *tree, map.start, map.end);
    *tree = join(pool, LOW, rest.low, map, rest.high);
}

void pd_map_tree_erase(pd_map_pool *pool, pd_map_tree *tree, uint64_t start, uint64_t end) {
    struct halves rest = cut_out(pool, *tree, start, end);
    *tree = rest.low;
    if (!rest.high) return;
    pd_map lowest;
    rest.high = take_lowest(pool, rest.high, &lowest);
    *tree = join(pool, LOW, rest.low, lowest, rest.high);
}
