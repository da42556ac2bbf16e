/* Writes the seeds that come from the generator: `write_seeds DIRECTORY`. All of them are well
 * formed, or as a known faulty writer makes them. */
#include <string.h>
#include <sys/stat.h>

#include "harness/body.h"
#include "harness/fuzz.h"
#include "harness/symbols/elf_file.h"
#include "support/generator/generator.h"
#include "support/writer/writer_parts.h"

static const char *root;

static void save(const char *folder, size_t number, tw_buffer *seed) {
    char path[PD_MAX_PATH];
    (void)snprintf(path, sizeof path, "%s/%s", root, folder);
    (void)mkdir(path, 0777);
    (void)snprintf(path, sizeof path, "%s/%s/seed-%02zu", root, folder, number);
    REQUIRE(tw_save(&(tw_image){.parts = {*seed}}, path), "the seed can be written");
    tw_release(seed);
}

/* Groups are rare in what the generator makes, so a seed with every feature waits for one. */
static tw_model *generate(tw_choices *choices, tw_generator_options wanted) {
    for (;;) {
        tw_model *model = tw_generate(choices, wanted);
        const tw_recording *r = model->recording;
        if (wanted.few_features || (r->event_count > 1 && r->events[1].leader == 0)) return model;
        tw_model_free(model);
    }
}

static void write_recording(const char *folder, size_t number, pd_container container) {
    tw_choices choices = {.state = number * 3 + container};
    tw_model *model =
        generate(&choices, (tw_generator_options){.big_endian = number % 3 == 2,
                                                  .max_records = 30,
                                                  .few_features = number % 4,
                                                  .perf_only = container != PD_CONTAINER_FILE});
    tw_layout layout = tw_any_layout(&choices, model);
    tw_any_chain(&choices, &layout);
    layout.container = container;
    layout.chain = number < 10 ? (tw_chain)(number / 2) : TW_PLAIN;
    if (layout.chain == TW_CHAIN_WRAPPED && (number % 2 || container)) layout.chain = TW_CHAIN_83;
    if (layout.cut < 100) layout.cut = 100;
    if (container == PD_CONTAINER_DIRECTORY) layout.short_header = false;
    tw_image image = tw_write(model->recording, &layout);
    tw_buffer seed = {0};
    fuzz_join_parts(&seed, &image);
    save(folder, number, &seed);
    tw_image_free(&image);
    tw_model_free(model);
}

static void write_script(size_t number) {
    tw_choices choices = {.state = number};
    tw_buffer seed = {0};
    while (seed.size < 256) tw_uint(&seed, 8, tw_noise(&choices));
    save("scripts", number, &seed);
}

/* Scripts for a sound program, which take its build id through every size. */
static void write_build_id_sweep(void) {
    for (size_t sweep = 0; sweep <= FUZZ_LONGEST_BUILD_ID; sweep++) {
        tw_buffer seed = {0};
        TW_PUT(&seed, "1114", sweep, 0, 0, 1);
        save("function_names", sweep, &seed);
    }
}

static void save_body(size_t number, unsigned flags, uint32_t type, uint16_t misc,
                      const pd_attr *attr, pd_bytes body) {
    tw_buffer seed = {0};
    TW_PUT(&seed, "21114132", 0, flags, type, misc >> 8, attr->sample_type, attr->read_format,
           attr->branch_sample_type, 0);
    tw_append(&seed, body.data, body.size);
    tw_set(&seed, BODY_HASH, 2, fuzz_hash_of_body(tw_view(&seed)));
    save("bodies", number, &seed);
}

/* One of each type, and of each form that its misc or first byte selects. */
static void write_record_bodies(void) {
    enum { FORMS = 4, TRIES = 4000 };
    static bool is_written[256][FORMS];
    for (uint64_t state = 0; state < TRIES; state++) {
        tw_model *model =
            tw_generate(&(tw_choices){.state = state}, (tw_generator_options){.max_records = 1});
        const tw_recording *r = model->recording;
        const tw_record *record = &r->records[0];
        const pd_attr *attr = &r->events[record->sample.event].attr;
        pd_bytes body = {r->data.data + 8, r->data.size - 8};
        uint32_t type = record->type;
        if (type >= PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL)
            type -= PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL - BODY_SIMPLEPERF_TYPES;
        size_t form = type == PD_RECORD_SAMPLE ? state % FORMS
                      : type == PD_RECORD_CPU_MAP || type == PD_RECORD_EVENT_UPDATE
                          ? body.data[0]
                          : record->misc >> 14;
        if (!is_written[type][form] && !record->split && attr->flags & PD_ATTR_SAMPLE_ID_ALL &&
            !(attr->sample_type & (PD_SAMPLE_REGS_USER | PD_SAMPLE_REGS_INTR))) {
            is_written[type][form] = true;
            save_body(PD_FEATURE_COUNT + type * FORMS + form, 0, type, record->misc, attr, body);
        }
        tw_model_free(model);
    }
    tw_buffer attr = {0};
    tw_put_attr(&attr, &(pd_attr){.type = PD_TYPE_SOFTWARE, .sample_type = TW_USUAL_FIELDS}, 64);
    TW_PUT(&attr, "88", 1, 2);
    save_body(PD_FEATURE_COUNT + PD_RECORD_HEADER_ATTR * FORMS, 0, PD_RECORD_HEADER_ATTR, 0,
              &(pd_attr){0}, tw_view(&attr));
    tw_release(&attr);
}

/* From the first generated recording that has the feature. */
static void write_feature(uint32_t feature) {
    for (uint64_t state = 0; state < 40; state++) {
        tw_model *model =
            tw_generate(&(tw_choices){.state = state}, (tw_generator_options){.max_records = 1});
        tw_buffer body = {0};
        bool found =
            tw_put_feature(&body, model->recording, &(tw_layout){0}, feature) && body.size < 4000;
        if (found)
            save_body(feature, BODY_IS_FEATURE | BODY_RUNS_JOB, feature, 0, &(pd_attr){0},
                      tw_view(&body));
        tw_release(&body);
        tw_model_free(model);
        if (found) return;
    }
}

static void write_tracepoint(void) {
    for (uint64_t state = 0, found = 0; !found; state++) {
        tw_model *model =
            tw_generate(&(tw_choices){.state = state},
                        (tw_generator_options){.max_records = 1, .samples_only = true});
        const tw_sample *sample = &model->recording->records[0].sample;
        pd_bytes format = model->recording->events[0].format;
        if ((found = !sample->event && format.size)) {
            tw_buffer seed = {0};
            tw_uint(&seed, 1, 0);
            tw_append(&seed, format.data, format.size + 1);
            tw_append(&seed, sample->raw.data, sample->raw.size);
            save("tracepoint", 0, &seed);
        }
        tw_model_free(model);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    root = argv[1];
    for (size_t i = 0; i < 24; i++)
        write_recording("generated", i, i % 2 ? PD_CONTAINER_PIPE : PD_CONTAINER_FILE);
    for (size_t i = 0; i < 10; i += 2) write_recording("directories", i, PD_CONTAINER_DIRECTORY);
    for (size_t i = 0; i < 4; i++) write_script(i);
    write_build_id_sweep();
    write_record_bodies();
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++) write_feature(feature);
    write_tracepoint();
    return 0;
}
