/* AVL trees built from two operations, split and join. Each function takes over the references that
 * it is given. Recursion goes no deeper than a tree is high: 46 levels for 2^32 nodes. */
#include "timeline/maps.h"

enum { LOW, HIGH };

bool pd_forest_open(pd_forest *forest, pd_context *cx) {
    *forest = (pd_forest){.cx = cx};
    return PD_PUSH(cx, &forest->nodes); /* the empty tree, whose count means nothing */
}

static uint32_t height(const pd_forest *forest, pd_tree tree) {
    return forest->nodes.items[tree].height;
}

/* A node with `near` on `side` of `map`, and `far` on the other. */
static pd_tree make(pd_forest *forest, int side, pd_tree near, pd_map map, pd_tree far) {
    pd_tree tree = forest->unused;
    if (tree) {
        forest->unused = forest->nodes.items[tree].child[0];
    } else {
        uint64_t more = forest->nodes.count < UINT32_MAX ? 1 : UINT64_MAX;
        if (!PD_RESERVE(forest->cx, &forest->nodes, more)) return 0;
        tree = (pd_tree)forest->nodes.count++;
    }
    pd_map_node *node = &forest->nodes.items[tree];
    node->map = map;
    node->child[side] = near;
    node->child[!side] = far;
    node->references = 1;
    node->height = (uint32_t)pd_max(height(forest, near), height(forest, far)) + 1;
    return tree;
}

/* Trades a reference to a node for references to its children. */
static pd_map_node take_apart(pd_forest *forest, pd_tree tree) {
    pd_map_node *nodes = forest->nodes.items, node = nodes[tree];
    if (--nodes[tree].references == 0 && tree) {
        nodes[tree].child[0] = forest->unused;
        forest->unused = tree;
    } else {
        nodes[node.child[LOW]].references++;
        nodes[node.child[HIGH]].references++;
    }
    return node;
}

/* NOLINTBEGIN(misc-no-recursion) */
static void drop(pd_forest *forest, pd_tree tree) {
    if (!tree) return;
    if (forest->nodes.items[tree].references > 1) {
        forest->nodes.items[tree].references--;
        return;
    }
    pd_map_node node = take_apart(forest, tree);
    drop(forest, node.child[LOW]);
    drop(forest, node.child[HIGH]);
}

/* Like make, for a `far` that may be two levels higher than `near`. */
static pd_tree balance(pd_forest *forest, int side, pd_tree near, pd_map map, pd_tree far) {
    if (height(forest, far) <= height(forest, near) + 1) return make(forest, side, near, map, far);
    pd_map_node top = take_apart(forest, far);
    pd_tree inner = top.child[side], outer = top.child[!side];
    if (height(forest, inner) <= height(forest, outer))
        return make(forest, side, make(forest, side, near, map, inner), top.map, outer);
    pd_map_node middle = take_apart(forest, inner);
    near = make(forest, side, near, map, middle.child[side]);
    far = make(forest, side, middle.child[!side], top.map, outer);
    return make(forest, side, near, middle.map, far);
}

/* Like make, for trees of any heights. */
static pd_tree join(pd_forest *forest, int side, pd_tree near, pd_map map, pd_tree far) {
    if (height(forest, far) > height(forest, near) + 1) return join(forest, !side, far, map, near);
    if (height(forest, near) <= height(forest, far) + 1) return make(forest, side, near, map, far);
    pd_map_node top = take_apart(forest, near);
    far = join(forest, side, top.child[!side], map, far);
    return balance(forest, side, top.child[side], top.map, far);
}

struct halves {
    pd_tree low, high;
};

/* A map that straddles `address` is cut in two. */
static struct halves split(pd_forest *forest, pd_tree tree, uint64_t address) {
    if (!tree) return (struct halves){0, 0};
    pd_map_node node = take_apart(forest, tree);
    struct halves halves;
    if (address <= node.map.start) {
        halves = split(forest, node.child[LOW], address);
        halves.high = join(forest, LOW, halves.high, node.map, node.child[HIGH]);
    } else if (address >= node.map.end) {
        halves = split(forest, node.child[HIGH], address);
        halves.low = join(forest, LOW, node.child[LOW], node.map, halves.low);
    } else {
        pd_map low = node.map, high = node.map;
        low.end = high.start = address;
        high.position = pd_map_position(&node.map, address);
        halves.low = join(forest, LOW, node.child[LOW], low, 0);
        halves.high = join(forest, LOW, 0, high, node.child[HIGH]);
    }
    return halves;
}

static pd_tree take_lowest(pd_forest *forest, pd_tree tree, pd_map *lowest) {
    pd_map_node node = take_apart(forest, tree);
    *lowest = node.map;
    if (!node.child[LOW]) return node.child[HIGH];
    pd_tree low = take_lowest(forest, node.child[LOW], lowest);
    return balance(forest, LOW, low, node.map, node.child[HIGH]);
}
/* NOLINTEND(misc-no-recursion) */

static struct halves cut_out(pd_forest *forest, pd_tree tree, uint64_t start, uint64_t end) {
    struct halves at_start = split(forest, tree, start), at_end = split(forest, at_start.high, end);
    drop(forest, at_end.low);
    return (struct halves){at_start.low, at_end.high};
}

void pd_tree_assign(pd_forest *forest, pd_tree *tree, pd_tree other) {
    forest->nodes.items[other].references++;
    drop(forest, *tree);
    *tree = other;
}

void pd_tree_insert(pd_forest *forest, pd_tree *tree, pd_map map) {
    struct halves rest = cut_out(forest, *tree, map.start, map.end);
    *tree = join(forest, LOW, rest.low, map, rest.high);
}

void pd_tree_erase(pd_forest *forest, pd_tree *tree, uint64_t start, uint64_t end) {
    struct halves rest = cut_out(forest, *tree, start, end);
    *tree = rest.low;
    if (!rest.high) return;
    pd_map lowest;
    rest.high = take_lowest(forest, rest.high, &lowest);
    *tree = join(forest, LOW, rest.low, lowest, rest.high);
}
