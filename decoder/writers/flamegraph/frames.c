#include "writers/flamegraph/frames.h"

static bool add_frame(pd_page_frames *frames, pd_page_line frame) {
    pd_context *cx = frames->profile->cx;
    uint32_t number = frame.line.function;
    if (frame.marks || frame.line.file || frame.line.number) {
        uint32_t line = pd_intern(cx, &frames->lines, pd_bytes_at(&frame, sizeof frame));
        if (line == PD_NONE) return false;
        number = (uint32_t)frames->profile->functions.count + line;
    }
    return PD_APPEND(cx, &frames->numbers, number);
}

bool pd_page_number_frames(pd_page_frames *frames, const pd_profile *profile) {
    *frames = (pd_page_frames){.profile = profile};
    if (!PD_EXTEND(profile->cx, &frames->first, profile->locations.count + 1)) return false;
    for (uint32_t location = 0; location < profile->locations.count; location++) {
        pd_line_list lines = pd_lines_of(profile, location);
        uint32_t marks = PD_AT(&profile->locations, location).is_guess ? PD_PAGE_GUESSED : 0;
        for (size_t i = lines.count; i--; marks |= PD_PAGE_INLINED)
            if (!add_frame(frames, (pd_page_line){PD_AT(&lines, i), marks})) return false;
        PD_AT(&frames->first, location + 1) = (uint32_t)frames->numbers.count;
    }
    return true;
}
