#include "bundle/branches.h"

#include "common/cursor.h"

/* The folders that hold a member, from the root on. Returns their number. */
static size_t list_folders(const pd_member *member, pd_bytes folders[PD_MAX_BRANCH_DEPTH]) {
    size_t count = 0, size = 0;
    for (pd_cursor c = pd_cursor_over(member->name, false);
         c.left && count < PD_MAX_BRANCH_DEPTH;) {
        folders[count++] = pd_bytes_at(member->name.data, size);
        (void)pd_take_until(&c, '/');
        size = member->name.size - c.left;
    }
    return count;
}

void pd_find_branches(pd_context *cx, const pd_bundle *bundle, pd_branches *branches) {
    PD_IGNORE(pd_intern(cx, &branches->folders, pd_string("")) == 0);
    for (size_t i = 0; i < bundle->members.count; i++) {
        const pd_member *member = &PD_AT(&bundle->members, i);
        pd_bytes folders[PD_MAX_BRANCH_DEPTH];
        size_t count = member->content == PD_CONTENT_RECORDING ? list_folders(member, folders) : 0;
        for (size_t k = 1; k < count; k++)
            if (pd_intern(cx, &branches->folders, folders[k]) == PD_NONE) return;
    }
}

/* Returns how many branches hold the member. The root always does. */
static size_t list_branches(const pd_context *cx, const pd_branches *branches,
                            const pd_member *member, uint32_t found[PD_MAX_BRANCH_DEPTH]) {
    pd_bytes folders[PD_MAX_BRANCH_DEPTH];
    size_t depth = list_folders(member, folders), count = 1;
    for (found[0] = 0; count < depth; count++)
        if ((found[count] = pd_interned(cx, &branches->folders, folders[count])) == PD_NONE) break;
    return count;
}

void pd_choose_branches(const pd_context *cx, pd_branches *branches, const pd_member *recording) {
    branches->chosen.count = list_branches(cx, branches, recording, branches->chosen.items);
}

uint32_t pd_branch_of(const pd_context *cx, const pd_branches *branches, const pd_member *member) {
    uint32_t found[PD_MAX_BRANCH_DEPTH];
    return found[list_branches(cx, branches, member, found) - 1];
}

size_t pd_nearness(const pd_branches *branches, uint32_t branch) {
    size_t nearness = branches->chosen.count;
    while (nearness && PD_AT(&branches->chosen, nearness - 1) != branch) nearness--;
    return nearness;
}
