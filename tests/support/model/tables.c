/* The layout of a table in text, which the readers do not see once they have squeezed its lines. */
#include "support/model/readers.h"

enum { MOST_COLUMNS = 64, NARROWEST_LIMIT = 32 };

struct cells {
    size_t starts[MOST_COLUMNS], ends[MOST_COLUMNS], count;
};

/* Two spaces or more separate cells. False if the line has characters of uncertain width. */
static bool split(const char *line, struct cells *cells) {
    cells->count = 0;
    for (size_t at = 0; line[at] && line[at] != '\n'; at++) {
        if (line[at] == '\\' || line[at] & 0x80 || cells->count == MOST_COLUMNS) return false;
        if (line[at] == ' ') continue;
        if (!cells->count || at > cells->ends[cells->count - 1] + 1)
            cells->starts[cells->count++] = at;
        cells->ends[cells->count - 1] = at + 1;
    }
    return true;
}

static bool is_of_numbers(const char *heading, size_t size) {
    return model_is_listed(model_copy(heading, size),
                           "Self,Total,Self time,Total time,Samples,Longest,Began at,Before,After,"
                           "Share,Change",
                           ',');
}

void model_require_aligned(const char *table) {
    struct cells headings, row;
    if (!split(table, &headings)) return;
    size_t numbers = 0;
    while (numbers < headings.count &&
           is_of_numbers(table + headings.starts[numbers],
                         headings.ends[numbers] - headings.starts[numbers]))
        numbers++;
    for (const char *line = table; (line = strchr(line, '\n')) && *++line && *line != '\n';) {
        /* A cell may be empty or hold two spaces, and one that is too wide moves the others. */
        if (!split(line, &row) || row.count != headings.count) continue;
        for (size_t i = 0; i < row.count; i++) {
            size_t room_from = i ? headings.ends[i - 1] + 2 : 0,
                   width = row.ends[i] - row.starts[i];
            if (i < numbers && width > headings.ends[i] - room_from) break;
            MODEL_REQUIRE(i < numbers ? row.ends[i] == headings.ends[i]
                                      : row.starts[i] == headings.starts[i],
                          "numbers end where their heading ends, and names start where it starts");
            if (width > NARROWEST_LIMIT) break;
        }
    }
}
