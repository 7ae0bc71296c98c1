/* Any bytes, as requests, as responses and as FastCGI parameters. How they are split must change
 * nothing, and a name must hold only what names may. */
#include <stdlib.h>
#include <string.h>

#include "tagger/base/tree.h"
#include "tagger/protocols/fastcgi.h"
#include "tagger/protocols/http.h"

static uint64_t add_name(uint64_t digest, const struct name_draft *draft) {
    char name[REQUEST_NAME_BYTES];
    request_name_of(draft, name);
    for (const char *at = name; *at; at++) {
        if (*at < ' ' || *at > 'z' || strchr("?#;:@%=&\"\\<>", *at)) abort();
        digest = digest_add(digest, (uint64_t)*at);
    }
    return digest;
}

/* A digest of the events, where they came, and the names. */
static uint64_t follow(const uint8_t *data, size_t size, size_t piece, bool responses) {
    struct http_stream stream = {.responses = responses};
    struct name_draft draft;
    uint64_t digest = 0;
    for (size_t at = 0; at < size; at += piece) {
        struct http_bytes bytes = {data + at, piece < size - at ? piece : size - at};
        for (enum http_event event; (event = http_next(&stream, &bytes, &draft));) {
            digest = digest_add_pair(digest, event, (uint64_t)(bytes.start - data));
            if (event == HTTP_LINE && responses) stream.method = (uint8_t)(digest % 3);
            if (event == HTTP_LINE && !responses) digest = add_name(digest, &draft);
        }
        if (bytes.count) abort();
    }
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int responses = 0; responses < 2; responses++)
        if (follow(data, size, size, responses) != follow(data, size, 1 + size % 7, responses))
            abort();
    struct fastcgi_script script = {0};
    fastcgi_take_params(&script, (struct fastcgi_bytes){data, size, 0});
    add_name(0, &script.draft);
    return 0;
}
