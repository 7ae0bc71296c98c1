/* The page's files, embedded at build time by page.mk. */
#pragma once

/* The HTML, with {{NAME}} where each other part goes. */
extern const char page_template[];
extern const char page_script[], page_style[];
/* Empty in a build that could not get the chart libraries. */
extern const char page_library_script[], page_library_style[], page_library_notices[];
