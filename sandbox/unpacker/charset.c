/* libarchive converts names to the locale's character set. That would need files, which the
 * unpacker cannot open, and the worker wants a name's bytes as they are. So the linker's --wrap
 * replaces these functions: the locale is said to be UTF-8, and there is no converter. */
#include <errno.h>
#include <iconv.h>
#include <langinfo.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
iconv_t __wrap_iconv_open(const char *to, const char *from);
char *__wrap_nl_langinfo(nl_item item);
char *__real_nl_langinfo(nl_item item);

iconv_t __wrap_iconv_open(const char *to, const char *from) {
    (void)to, (void)from;
    errno = EINVAL;
    return (iconv_t)-1; /* NOLINT(performance-no-int-to-ptr) */
}

char *__wrap_nl_langinfo(nl_item item) {
    static char utf8[] = "UTF-8";
    return item == CODESET ? utf8 : __real_nl_langinfo(item);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
