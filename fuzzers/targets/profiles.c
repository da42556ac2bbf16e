/* Each scene gives the answer that it was drawn with: the warnings of misleading profiles, merges
 * of different builds, JIT code, the caches of names, and the time axis. The input is a script of
 * choices.
 *
 * fuzz: seeds=scripts max_len=512 use_counters=0 tiny=1 */
#include "harness/fuzz.h"
#include "harness/members.h"
#include "support/scenes/scene.h"

enum { MOST_MAPS = 3, MOST_TINY_MAPS = 2, OTHER_PID = 20 };

/* A JIT in a container names its map after a pid that the recording lacks. Such a map is used if it
 * alone holds the address, and no other process has made JIT memory there. A map that is named
 * after a process with such memory is that process's. It needs a bundle, which only the fuzzers'
 * harness writes. */
static void scene_of_unowned_maps(scene *s) {
    enum { ELSEWHERE, HAS_SAME_MEMORY, IS_CHILD, WAYS };
    static fuzz_members members;
    size_t other = tw_below(s->choices, WAYS), fitting = 0;
    const char *name = NULL;
    members.count = 1 + tw_below(s->choices, MOST_MAPS);
    for (size_t i = 0; i < members.count; i++) {
        bool holds_address = !tw_one_in(s->choices, 3);
        const char *pid = model_decimal(i || tw_one_in(s->choices, 2) ? i + 1 : OTHER_PID);
        members.items[i] = (struct fuzz_member){
            .name = model_bytes_of(MODEL_TEXT("perf-", pid, ".map")),
            .content =
                model_bytes_of(MODEL_TEXT(holds_address ? "9000" : "a000", " 10 f", pid, "\n"))};
        if (!holds_address || (strlen(pid) > 1 && other != ELSEWHERE)) continue;
        name = MODEL_TEXT("f", pid);
        fitting++;
    }
    tw_buffer bundle = fuzz_unpacked_bundle(&members, (pd_index_trailer){.format = "tar"}, false);
    scene_add_file(s, (scene_file){PD_FILE_SYMBOL_BUNDLE, .bytes = tw_view(&bundle)});
    tw_release(&bundle);

    tw_recording *r = fixture_new();
    if (other == IS_CHILD)
        tw_fork(r, OTHER_PID, OTHER_PID, FIXTURE_PID, FIXTURE_PID);
    else
        tw_mmap(r, OTHER_PID, other == ELSEWHERE ? 0xb000 : 0x9000, 0x1000, 0, "//anon");
    FIXTURE_STACK(r, 0x9001);
    FIXTURE_STACK(r, 0x9002);
    scene_add_input(s, r);
    tw_start_job(&s->job, PD_COMMAND_FOLDED);
    bool has_too_many = s->is_tiny && members.count > MOST_TINY_MAPS;
    bool is_used = fitting == 1 && other != HAS_SAME_MEMORY && !has_too_many;
    REQUIRE_TEXT(scene_run(s), MODEL_TEXT("app;", is_used ? name : "[perf-10.map]", " 2\n"),
                 "a map with no owner is used only if it can be no other process's");
    scene_require_warning(s, "ambiguous-symbols",
                          has_too_many          ? "more than 2 JIT maps"
                          : fitting && !is_used ? "perf-"
                                                : NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_choices choices = fuzz_script(data, size);
    scene_play(tw_one_in(&choices, 16) ? scene_of_unowned_maps : scene_any_player(&choices),
               (scene){&choices, .is_tiny = fuzz_is_tiny()});
    return 0;
}
