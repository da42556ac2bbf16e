#include "timeline/producers/syscall_names.h"

#include "common/cursor.h"

/* From 1 on. Every architecture has the first list, and most have the second after it. */
static const char unix_errors[] =
    "EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES EFAULT "
    "ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG "
    "ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE ";
static const char linux_errors[] =
    "EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY ELOOP  ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT "
    "EL3RST ELNRNG EUNATCH ENOCSI EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT  EBFONT ENOSTR"
    " ENODATA ETIME ENOSR ENONET ENOPKG EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP "
    "EDOTDOT EBADMSG EOVERFLOW ENOTUNIQ EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC "
    "EILSEQ ERESTART ESTRPIPE EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT "
    "EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE "
    "EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN "
    "ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY "
    "EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO EDQUOT ENOMEDIUM EMEDIUMTYPE "
    "ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE ERFKILL "
    "EHWPOISON ";

/* The kernel's own, which a tracepoint sees before the call is restarted or fails with EINTR. */
enum { FIRST_RESTART_ERROR = 512 };
static const char restart_errors[] =
    "ERESTARTSYS ERESTARTNOINTR ERESTARTNOHAND ENOIOCTLCMD ERESTART_RESTARTBLOCK";

static void add_names(pd_context *cx, pd_name_list *list, pd_bytes text) {
    for (pd_cursor c = pd_cursor_over(text, false); c.left;)
        if (!PD_APPEND(cx, &list->names, pd_take_until(&c, ' '))) return;
}

pd_name_list pd_syscall_names(pd_context *cx, pd_bytes architecture) {
    pd_name_list list = {0};
    for (pd_cursor c = pd_cursor_over(pd_string(pd_syscall_tables), false); c.left;) {
        pd_cursor line = pd_cursor_over(pd_take_until(&c, '\n'), false);
        pd_bytes start = pd_take_until(&line, ' ');
        if (!pd_bytes_equal(
                start, pd_bytes_at(architecture.data, pd_clamp(architecture.size, start.size))))
            continue;
        list.first = pd_take_number(&line, 10);
        pd_skip(&line, 1);
        add_names(cx, &list, pd_rest(&line));
        break;
    }
    return list;
}

static bool numbers_errors_its_own_way(pd_bytes architecture) {
    return pd_starts_with(architecture, "mips") || pd_starts_with(architecture, "sparc") ||
           pd_starts_with(architecture, "alpha") || pd_starts_with(architecture, "parisc");
}

pd_name_list pd_errno_names(pd_context *cx, pd_bytes architecture) {
    pd_name_list list = {.first = 1};
    add_names(cx, &list, pd_string(unix_errors));
    if (!numbers_errors_its_own_way(architecture)) add_names(cx, &list, pd_string(linux_errors));
    if (PD_EXTEND(cx, &list.names, FIRST_RESTART_ERROR - 1))
        add_names(cx, &list, pd_string(restart_errors));
    return list;
}
