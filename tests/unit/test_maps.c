/* The persistent trees, against plain arrays that say what each address shows. */
#include "support/host/heap.h"
#include "support/unit.h"
#include "support/writer/writer_buffer.h"
#include "timeline/maps.h"

enum { SPACES = 6, ADDRESSES = 600 };

struct fixture {
    test_heap heap;
    pd_context cx;
    pd_map_pool pool;
};

static void set_up(struct fixture *f) {
    f->heap = (test_heap){0};
    pd_memory memory = test_heap_memory(&f->heap);
    pd_context_open(&f->cx, &memory, NULL);
    assert_true(pd_map_pool_open(&f->pool, &f->cx));
}

struct cell {
    uint32_t image; /* 0 for none */
    uint64_t position;
};

static void compare(const pd_map_pool *pool, pd_map_tree tree, const struct cell *cells) {
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const pd_map *map = pd_map_tree_find(pool, tree, address);
        assert_int_equal(map ? map->image : 0, cells[address].image);
        if (map) assert_int_equal(pd_map_position(map, address), cells[address].position);
    }
}

static void check_balance(const pd_map_pool *pool) {
    const pd_map_node *nodes = pool->nodes.items;
    for (size_t i = 1; i < pool->nodes.count; i++) {
        if (!nodes[i].references) continue;
        uint32_t low = nodes[nodes[i].child[0]].height, high = nodes[nodes[i].child[1]].height;
        assert_true(low <= high + 1 && high <= low + 1);
    }
}

TEST(random_maps_forks_and_removals_match_the_model) {
    struct fixture f;
    set_up(&f);
    static struct cell model[SPACES][ADDRESSES];
    pd_map_tree trees[SPACES] = {0};
    tw_choices choices = {.state = 1};
    for (uint32_t step = 1; step <= 6000; step++) {
        uint64_t space = tw_below(&choices, SPACES), other = tw_below(&choices, SPACES);
        uint64_t start = tw_below(&choices, ADDRESSES), action = tw_below(&choices, 20);
        uint64_t end = pd_min(start + 1 + tw_below(&choices, step % 50 ? 8 : 400), ADDRESSES);
        if (action == 0) {
            pd_map_tree_assign(&f.pool, &trees[space], trees[other]);
            memmove(model[space], model[other], sizeof model[0]);
        } else if (action < 4) {
            pd_map_tree_erase(&f.pool, &trees[space], start, end);
            for (uint64_t at = start; at < end; at++) model[space][at].image = 0;
        } else {
            pd_map_tree_insert(&f.pool, &trees[space], (pd_map){start, end, step * 7, step});
            for (uint64_t at = start; at < end; at++)
                model[space][at] = (struct cell){step, step * 7 + at - start};
        }
        compare(&f.pool, trees[space], model[space]);
        compare(&f.pool, trees[other], model[other]);
        check_balance(&f.pool);
    }
    for (size_t i = 0; i < SPACES; i++) pd_map_tree_assign(&f.pool, &trees[i], 0);
    for (size_t i = 1; i < f.pool.nodes.count; i++)
        assert_int_equal(f.pool.nodes.items[i].references, 0);
    pd_context_close(&f.cx);
}
