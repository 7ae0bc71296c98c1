/* Any bytes, as requests, as responses and as FastCGI parameters. How they are split, and whether
 * short cuts are taken, must change nothing, and a name must hold only what names may. */
#include <stdlib.h>
#include <string.h>

#include "tagger/protocols/fastcgi.h"
#include "tests/support/http_events.h"

static void check_name(const struct name_draft *draft) {
    char name[REQUEST_NAME_BYTES];
    request_name_of(draft, name);
    for (const char *at = name; *at; at++)
        if (*at < ' ' || *at > 'z' || strchr("?#;:@%=&\"\\<>", *at)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int responses = 0; responses < 2; responses++) {
        struct http_way way = {
            .responses = responses, .method = (uint8_t)(size % 3), .check_draft = check_name};
        uint64_t digest = http_events_of(data, size, 1 + size % 7, &way);
        if (!digest || http_events_of(data, size, size, &way) != digest) abort();
        way.short_cuts = true;
        if (http_events_of(data, size, size, &way) != digest ||
            http_events_of(data, size, 1 + size / 2, &way) != digest)
            abort();
    }
    struct fastcgi_script script = {0};
    fastcgi_take_params(&script, (struct fastcgi_bytes){data, size, 0});
    check_name(&script.draft);
    return 0;
}
