#include "common/bundle_index.h"

void pd_write_index_entry(pd_byte_writer *w, const pd_index_entry *entry) {
    pd_write_uint(w, entry->type, 1);
    pd_write_uint(w, entry->state, 1);
    pd_write_uint(w, entry->offset, 8);
    pd_write_uint(w, entry->size, 8);
    pd_write_bytes(w, pd_bytes_at(entry->head, sizeof entry->head));
    pd_write_bytes(w, entry->name);
    pd_write_u8(w, 0);
    pd_write_bytes(w, entry->target);
    pd_write_u8(w, 0);
}

void pd_write_index_trailer(pd_byte_writer *w, const pd_index_trailer *trailer) {
    if (trailer->has_ledger) {
        pd_write_uint(w, trailer->ledger.arrived, 8);
        pd_write_uint(w, trailer->ledger.expanded, 8);
        pd_write_uint(w, trailer->ledger.stack_dumps, 8);
    }
    pd_write_uint(w, trailer->index_size, 8);
    pd_write_uint(w, trailer->offset, 8);
    pd_write_uint(w, trailer->ending, 1);
    pd_write_u8(w, trailer->is_lone);
    pd_write_bytes(w, pd_bytes_at(trailer->format, sizeof trailer->format));
    pd_write_bytes(w, pd_bytes_at(trailer->message, sizeof trailer->message));
    pd_write_string(w, trailer->has_ledger ? PD_INDEX_MAGIC_WITH_LEDGER : PD_INDEX_MAGIC);
}
