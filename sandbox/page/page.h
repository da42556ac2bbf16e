/* The flame graph page, which the build makes from the files beside this one. */
#ifndef PD_PAGE_PAGE_H
#define PD_PAGE_PAGE_H

/* The worker's data goes between these two, in padded base64. */
extern const char pd_flamegraph_head[];
extern const char pd_flamegraph_tail[];

/* What a content security policy must allow for the page to work, as in 'sha256-...'. */
extern const char pd_flamegraph_style_hash[];
extern const char pd_flamegraph_script_hash[];

#endif
