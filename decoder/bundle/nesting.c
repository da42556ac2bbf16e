#include "bundle/nesting.h"

#include "common/cursor.h"
#include "common/paths.h"

static struct pd_inner_archive *in_hand(const pd_nesting *nesting) {
    return nesting->current ? &PD_AT(&nesting->archives, nesting->current - 1) : NULL;
}

static bool note_recording(pd_nesting *nesting) {
    struct pd_inner_archive *archive = in_hand(nesting);
    nesting->has_loose_recordings |= !archive && nesting->counts_loose;
    if (!archive || archive->has_recordings) return true;
    archive->has_recordings = true;
    archive->folder = pd_intern(nesting->cx, &nesting->folders, pd_directory_name(archive->name));
    if (archive->folder == PD_NONE ||
        !PD_EXTEND(nesting->cx, &nesting->holders, (size_t)archive->folder + 1))
        return false;
    PD_AT(&nesting->holders, archive->folder)++;
    return true;
}

bool pd_nesting_note(pd_nesting *nesting, const pd_index_entry *entry, bool is_recording) {
    if (entry->type == PD_ARCHIVE_START) {
        struct pd_inner_archive archive = {entry->name, .outer = nesting->current};
        nesting->current = (uint32_t)nesting->archives.count + 1;
        size_t depth = 0;
        for (uint32_t i = archive.outer; i; i = PD_AT(&nesting->archives, i - 1).outer) depth++;
        return depth < PD_MAX_NESTING && nesting->archives.count < PD_MAX_MEMBERS &&
               PD_APPEND(nesting->cx, &nesting->archives, archive);
    }
    if (entry->type != PD_ARCHIVE_END) return !is_recording || note_recording(nesting);
    if (!nesting->current) return false;
    nesting->current = in_hand(nesting)->outer;
    return true;
}

pd_bytes pd_nested_name(pd_nesting *nesting, pd_bytes listed) {
    const struct pd_inner_archive *archive = in_hand(nesting);
    if (!archive || !archive->new_folder.size) return listed;
    pd_cursor name = pd_cursor_over(listed, false);
    if (!pd_bytes_equal(pd_take_bytes(&name, archive->old_folder.size), archive->old_folder))
        return listed;
    PD_CLEAR(&nesting->path);
    pd_bytes parts[] = {archive->new_folder, pd_string("/"), pd_rest(&name)};
    for (size_t i = 0; i < PD_COUNT_OF(parts); i++)
        PD_IGNORE(pd_buffer_add(nesting->cx, &nesting->path, parts[i]));
    return pd_buffer_bytes(&nesting->path);
}

/* An archive that gets no folder still moves with the one that it lies in. */
void pd_nesting_follow(pd_nesting *nesting, const pd_index_entry *mark) {
    const struct pd_inner_archive *outer = in_hand(nesting);
    if (mark->type == PD_ARCHIVE_END) {
        nesting->current = outer->outer;
        return;
    }
    struct pd_inner_archive *archive = &PD_AT(&nesting->archives, nesting->started++);
    if (archive->has_recordings &&
        PD_AT(&nesting->holders, archive->folder) + nesting->has_loose_recordings > 1) {
        archive->old_folder = pd_directory_name(archive->name);
        archive->new_folder = pd_keep(nesting->cx, pd_nested_name(nesting, archive->name));
    } else if (outer) {
        archive->old_folder = outer->old_folder;
        archive->new_folder = outer->new_folder;
    }
    nesting->current = nesting->started;
}

void pd_nesting_release(pd_nesting *nesting) {
    PD_VECTOR_RELEASE(nesting->cx, &nesting->archives);
    PD_VECTOR_RELEASE(nesting->cx, &nesting->holders);
    PD_VECTOR_RELEASE(nesting->cx, &nesting->path);
}
