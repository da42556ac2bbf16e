#include "records/data_source.h"

#include "common/cursor.h"

/* The level and the TLB both start with these three flags. The others start with the first. */
enum { NOT_AVAILABLE = 1, HIT = 2, MISS = 4 };

static unsigned bits_at(uint64_t data_src, unsigned first, unsigned width) {
    return (unsigned)(data_src >> first) & ((1u << width) - 1);
}

/* `names` are separated by commas, and start with that of the lowest flag. */
static void write_flags(pd_byte_writer *w, unsigned flags, const char *names, const char *between) {
    if (!flags) pd_write_string(w, "N/A");
    for (pd_cursor c = pd_cursor_over(pd_string(names), false); flags; flags >>= 1) {
        pd_bytes name = pd_take_until(&c, ',');
        if (!(flags & 1)) continue;
        pd_write_bytes(w, name);
        if (flags > 1) pd_write_string(w, between);
    }
}

static void write_outcome(pd_byte_writer *w, unsigned flags) {
    if (flags & HIT) pd_write_string(w, " hit");
    if (flags & MISS) pd_write_string(w, " miss");
}

/* Newer kernels give the level as a number, beside or in place of the older flags. */
void pd_write_memory_level(pd_byte_writer *w, uint64_t data_src) {
    enum { NO_NUMBER = 15 };
    static const char *const levels[NO_NUMBER] = {
        NULL,  "L1",       "L2",  "L3",  "L4",        "L2 MHB",  "Memory-side Cache",
        "L7",  "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
        "PMEM"};
    static const char *const hops[] = {"", "core, same node ", "node, same socket ",
                                       "socket, same board ", "board "};
    unsigned flags = bits_at(data_src, 5, 14), number = bits_at(data_src, 33, 4);
    unsigned hop = bits_at(data_src, 43, 3);
    if (number && number != NO_NUMBER) {
        if (bits_at(data_src, 37, 1)) pd_write_string(w, "Remote ");
        if (hop < PD_COUNT_OF(hops)) pd_write_string(w, hops[hop]);
        pd_write_string(w, levels[number]);
    } else {
        write_flags(w, flags >> 3,
                    "L1,LFB/MAB,L2,L3,Local RAM,Remote RAM (1 hop),Remote RAM (2 hops),"
                    "Remote Cache (1 hop),Remote Cache (2 hops),I/O,Uncached",
                    " or ");
        if (!(flags >> 3)) return;
    }
    write_outcome(w, flags);
}

void pd_write_data_source(pd_byte_writer *w, uint64_t data_src) {
    unsigned operation = bits_at(data_src, 0, 5), lock = bits_at(data_src, 24, 2);
    unsigned tlb = bits_at(data_src, 26, 7), blocked = bits_at(data_src, 40, 3);
    pd_write_string(w, "|OP ");
    if (operation)
        write_flags(w, operation & -operation, "N/A,LOAD,STORE,PFETCH,EXEC", "");
    else
        pd_write_string(w, "No");
    pd_write_string(w, "|LVL ");
    pd_write_memory_level(w, data_src);
    pd_write_string(w, "|SNP ");
    write_flags(w, bits_at(data_src, 19, 5) | bits_at(data_src, 38, 2) << 5,
                "N/A,None,Hit,Miss,HitM,Fwd,Peer", " or ");
    pd_write_string(w, "|TLB ");
    write_flags(w, tlb & ~(unsigned)(HIT | MISS), "N/A,,,L1,L2,Walker,Fault", " or ");
    write_outcome(w, tlb);
    pd_write_string(w, lock & NOT_AVAILABLE ? "|LCK N/A" : lock ? "|LCK Yes" : "|LCK No");
    pd_write_string(w, "|BLK  ");
    write_flags(w, blocked & NOT_AVAILABLE ? 0 : blocked, ",Data,Addr", " ");
}
