#include "report/page/assets.h"

#define EMBED(name, path)                                                                \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n.incbin \"" path "\"\n" \
            ".byte 0\n.popsection")

EMBED(page_template, "report/page/web/page.html");
EMBED(page_style, "report/page/web/page.css");
EMBED(page_script, "build/page/page.js");
EMBED(page_library_script, "build/page/libraries.js");
EMBED(page_library_style, "build/page/libraries.css");
EMBED(page_library_notices, "build/page/notices.txt");
