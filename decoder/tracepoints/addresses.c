#include "tracepoints/addresses.h"

enum { FAMILY_INET = 2, FAMILY_INET6 = 10, IPV6_GROUPS = 8 };

static bool has(pd_bytes extension, char letter) {
    return memchr(extension.data, letter, extension.size);
}

bool pd_is_address_extension(pd_bytes extension) {
    static const char *const starts[] = {"I4", "i4", "I6", "i6", "IS", "iS", "M", "m", "U"};
    for (size_t i = 0; i < PD_COUNT_OF(starts); i++)
        if (pd_starts_with(extension, starts[i])) return true;
    return false;
}

/* "i" in place of "I" asks for leading zeros, and "h" and "l" name another byte order. */
static void write_ipv4(pd_byte_writer *w, pd_bytes extension, pd_cursor *bytes) {
    bool is_reversed = has(extension, 'l') || (has(extension, 'h') && !bytes->big_endian);
    uint8_t parts[4];
    pd_load(bytes, parts, sizeof parts);
    for (size_t i = 0; i < 4; i++) {
        if (i) pd_write_u8(w, '.');
        pd_write_digits(w, parts[is_reversed ? 3 - i : i], 10, has(extension, 'i') ? 3 : 1, '0');
    }
}

/* The short form of RFC 5952: the first of the longest runs of zeros becomes "::", and an address
 * that holds one of IPv4 ends with that. */
static void write_short_ipv6(pd_byte_writer *w, const uint16_t groups[IPV6_GROUPS]) {
    bool is_mapped =
        !(groups[0] | groups[1] | groups[2] | groups[3] | groups[4]) && groups[5] == UINT16_MAX;
    bool is_isatap = (groups[4] | 0x200) == 0x200 && groups[5] == 0x5efe;
    size_t count = is_mapped || is_isatap ? 6 : IPV6_GROUPS, gap_end = 0, gap_size = 1;
    for (size_t i = 0, run = 0; i < count; i++) {
        run = groups[i] ? 0 : run + 1;
        if (run > gap_size) gap_end = i + 1, gap_size = run;
    }
    for (size_t i = 0; i < count; i++) {
        if (gap_end && i == gap_end - gap_size) {
            pd_write_string(w, "::");
            i = gap_end - 1;
            continue;
        }
        if (i && i != gap_end) pd_write_u8(w, ':');
        pd_write_digits(w, groups[i], 16, 1, '0');
    }
    if (count < IPV6_GROUPS)
        pd_write_format(w, ":%d.%d.%d.%d", groups[6] >> 8, groups[6] & 255, groups[7] >> 8,
                        groups[7] & 255);
}

static uint16_t take_network_u16(pd_cursor *bytes) {
    unsigned high = pd_u8(bytes);
    return (uint16_t)(high << 8 | pd_u8(bytes));
}

static void write_ipv6(pd_byte_writer *w, pd_bytes extension, pd_cursor *bytes) {
    uint16_t groups[IPV6_GROUPS];
    for (size_t i = 0; i < IPV6_GROUPS; i++) groups[i] = take_network_u16(bytes);
    if (has(extension, 'c') && has(extension, 'I')) {
        write_short_ipv6(w, groups);
        return;
    }
    for (size_t i = 0; i < IPV6_GROUPS; i++) {
        if (i && has(extension, 'I')) pd_write_u8(w, ':');
        pd_write_digits(w, groups[i], 16, 4, '0');
    }
}

/* A struct sockaddr. "p" asks for its port. As in perf, any other family prints nothing. */
static void write_socket(pd_byte_writer *w, pd_bytes extension, pd_cursor *bytes) {
    uint16_t family = pd_u16(bytes), port = take_network_u16(bytes);
    bool has_port = has(extension, 'p');
    if (family == FAMILY_INET) {
        write_ipv4(w, extension, bytes);
    } else if (family == FAMILY_INET6) {
        pd_skip(bytes, 4); /* the flow label */
        if (has_port) pd_write_u8(w, '[');
        write_ipv6(w, extension, bytes);
        if (has_port) pd_write_u8(w, ']');
    } else {
        return;
    }
    if (has_port) pd_write_format(w, ":%d", port);
}

/* "m" leaves out the separators, "F" makes them dashes, and "R" reverses the bytes. */
static void write_mac(pd_byte_writer *w, pd_bytes extension, pd_cursor *bytes) {
    uint8_t parts[6];
    pd_load(bytes, parts, sizeof parts);
    for (size_t i = 0; i < 6; i++) {
        if (i && has(extension, 'M')) pd_write_u8(w, has(extension, 'F') ? '-' : ':');
        pd_write_digits(w, parts[has(extension, 'R') ? 5 - i : i], 16, 2, '0');
    }
}

/* "l" and "L" say that the first three numbers are little-endian. A capital asks for capitals. */
static void write_uuid(pd_byte_writer *w, pd_bytes extension, pd_cursor *bytes) {
    static const uint8_t swapped[16] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    bool is_swapped = has(extension, 'l') || has(extension, 'L');
    bool in_capitals = has(extension, 'B') || has(extension, 'L');
    uint8_t parts[16];
    pd_load(bytes, parts, sizeof parts);
    for (size_t i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) pd_write_u8(w, '-');
        pd_write_format(w, in_capitals ? "%02X" : "%02x", parts[is_swapped ? swapped[i] : i]);
    }
}

void pd_write_address(pd_byte_writer *w, pd_bytes extension, pd_cursor *bytes) {
    if (pd_starts_with(extension, "U"))
        write_uuid(w, extension, bytes);
    else if (pd_starts_with(extension, "M") || pd_starts_with(extension, "m"))
        write_mac(w, extension, bytes);
    else if (has(extension, 'S'))
        write_socket(w, extension, bytes);
    else if (has(extension, '4'))
        write_ipv4(w, extension, bytes);
    else
        write_ipv6(w, extension, bytes);
}
