/* The two pages, which the build makes from the files in this folder. */
#ifndef WEB_PAGES_H
#define WEB_PAGES_H

/* The worker's data goes between these two, in padded base64. */
extern const char pd_flamegraph_head[];
extern const char pd_flamegraph_tail[];

/* What a content security policy must allow for the page to work, as in 'sha256-...'. */
extern const char pd_flamegraph_style_hash[];
extern const char pd_flamegraph_script_hash[];

/* The whole upload page, and its hashes. */
extern const char pd_upload_head[];
extern const char pd_upload_style_hash[];
extern const char pd_upload_script_hash[];

#endif
