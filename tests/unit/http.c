/* Where HTTP's messages end, and what requests are named. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tagger/protocols/fastcgi.h"
#include "tests/support/http_events.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A body that could pass for a message. It has 19 bytes. */
#define DECOY "HTTP/1.1 200 OK\r\n\r\n"

static const struct message {
    bool response;
    enum http_method method;
    const char *text;
} messages[] = {
    {.text = "GET / HTTP/1.1\r\nContent-Type: a\r\nX-Content-Length: 5\r\n\r\n"},
    {.text = "HEAD /orders/42?a=b#c HTTP/1.1\r\nHost: example.org\r\nAccept: */*\r\n\r\n"},
    {.text = "GET /a/path/of/more/than/two/pieces/of/bytes HTTP/1.1\r\nHost: 10.0.0.1:80\r\n\r\n"},
    {.text = "OPTIONS /a HTTP/1.1\r\ncontent-length: 19\r\n\r\n" DECOY},
    {.text = "\r\nPOST /a HTTP/1.0\ncontent-LENGTH:  19 \n\n" DECOY},
    {.text = "PUT /a HTTP/1.1\r\nContent-Length: 2\r\nTransfer-Encoding: gzip, Chunked\r\n\r\n"
             "13;a=b\r\n" DECOY "\r\nA\r\n0123456789\r\n0\r\nTrailer: 1\r\n\r\n"},
    {true, .text = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200\r\nContent-Length: 19\r\n\r\n" DECOY},
    {true, .text = "HTTP/1.1 200 \r\nIf-Modified-Since: a\r\nSec-Fetch-Mode: b\r\n"
                   "Content-Length: 19\r\nTE: c\r\n\r\n" DECOY},
    {true, HTTP_HEAD, "HTTP/1.1 200 OK\r\nContent-Length: 19\r\n\r\n"},
    {true, HTTP_HEAD, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"},
    {true, .text = "HTTP/1.1 304 Not Modified\r\nContent-Length: 19\r\n\r\n"},
    {true, .text = "HTTP/1.1 301 Moved Permanently\r\nContent-Length: 0\r\n\r\n"},
    {true, .text = "HTTP/1.0 204 No Content\r\n\r\n"},
    {true,
     .text = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n13\r\n" DECOY "\r\n0\r\n\r\n"},
};

Test(http_stream, each_message_ends_at_its_last_byte_however_it_is_split) {
    struct http_stream streams[2] = {{0}, {.responses = true}};
    struct name_draft draft;
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        const struct message *message = &messages[(size_t)rand_r(&seed) % COUNT(messages)];
        struct http_stream *stream = &streams[message->response];
        size_t length = strlen(message->text), ends = 0;
        for (size_t at = 0, piece; at < length; at += piece) {
            piece = 1 + (size_t)rand_r(&seed) % (round % 2 ? length - at : 1);
            struct http_bytes bytes = {(const unsigned char *)message->text + at, piece};
            for (enum http_event event; (event = http_next(stream, &bytes, &draft));) {
                if (event == HTTP_LINE) stream->method = (uint8_t)message->method;
                if (event < HTTP_END) continue;
                cr_assert(event == HTTP_END && at + piece - bytes.count == length, "%s",
                          message->text);
                ends++;
            }
        }
        cr_assert_eq(ends, 1, "%s", message->text);
    }
}

Test(http_stream, short_cuts_and_whole_lines_read_as_bytes_do_however_they_are_damaged) {
    static const char strays[] = " \t\r\n:?#,-/09AHcCtT\x00\xff";
    unsigned seed = 1, heads[2] = {0};
    for (int round = 0; round < 100000; round++) {
        const struct message *message = &messages[(size_t)rand_r(&seed) % COUNT(messages)];
        size_t length = strlen(message->text) - (round % 4 ? 0 : (size_t)rand_r(&seed) % 20);
        unsigned char *text = malloc(length); /* of just that size, for the sanitizer */
        for (size_t at = 0; at < length; at++) text[at] = (unsigned char)message->text[at];
        for (int changes = round % 3; changes; changes--)
            text[(size_t)rand_r(&seed) % length] =
                (unsigned char)strays[(size_t)rand_r(&seed) % sizeof strays];
        struct http_way way = {.responses = message->response, .method = (uint8_t)(round % 7 % 3)};
        uint64_t by_bytes = http_events_of(text, length, 1, &way);
        cr_assert_eq(http_events_of(text, length, length, &way), by_bytes, "%.*s", (int)length,
                     text);
        way.short_cuts = true;
        cr_assert_eq(http_events_of(text, length, length, &way), by_bytes, "%.*s", (int)length,
                     text);
        heads[message->response] += way.whole_heads;
        free(text);
    }
    cr_assert(heads[0] > 10000 && heads[1] > 10000, "%u and %u", heads[0], heads[1]);
}

static enum http_event last_event(struct http_stream *stream, const char *text, size_t count,
                                  struct name_draft *draft) {
    struct http_bytes bytes = {(const unsigned char *)text, count ?: strlen(text)};
    enum http_event last = HTTP_NOTHING;
    for (enum http_event event; (event = http_next(stream, &bytes, draft));) last = event;
    return last;
}

Test(http_stream, only_a_body_may_pass_unseen) {
    struct http_stream stream = {.responses = true};
    last_event(&stream, "HTTP/1.1 200 OK\r\nContent-Length: 5000000000\r\n\r\n", 0, NULL);
    cr_assert_eq(last_event(&stream, NULL, 4999999999, NULL), HTTP_NOTHING);
    cr_assert_eq(last_event(&stream, NULL, 1, NULL), HTTP_END);
    cr_assert_eq(last_event(&stream, NULL, 1, NULL), HTTP_FOREIGN);
}

Test(http_stream, other_protocols_are_foreign) {
    static const char *const others[] = {
        "*1\r\n$4\r\nPING\r\n", "GET key\r\n", "PRI * HTTP/2.0\r\n", "OPTIONS * RTSP/1.0\r\n",
        "POST / HTTP/1.1\r\nContent-Length: 99999999999999999999\r\n"};
    struct name_draft draft;
    for (size_t i = 0; i < COUNT(others); i++)
        cr_assert_eq(last_event(&(struct http_stream){0}, others[i], 0, &draft), HTTP_FOREIGN);
}

Test(request_name, ids_and_tokens_fold_and_words_stay) {
    static const char *const cases[][2] = {
        {"/", "/"},
        {"/orders/42/items/?token=abc#x", "/orders/*/items/"},
        {"/api/v2/order-items/getUserById/i18n/app.min.js", NULL},
        {"/.well-known/oauth2/subscriptions", NULL},
        {"/u/123e4567-e89b-12d3-a456-426614174000", "/u/*"},
        {"/u/deadbeefcafe/a1b2c3/user1234/ann@example.org/%41", "/u/*/*/*/*/*"},
        {"/t/dQw4w9WgXcQ/xKfTqPzLmNwR/qwrtzpsdfgh/aeBQoiukTe/eyJhbGciOiJIUzI1NiJ9.e30",
         "/t/*/*/*/*/*"},
        {"/healthcheck/checkout/search/xmlrpc.php/graphql/README", NULL},
        {"/t/aKe9/abcuvw3e/azoqixume/atrplmoe", "/t/*/*/*/*"},
        {"/cart;jsessionid=abc/view", "/cart/view"},
        {"http://ann:secret@example.org/a?b", "/a"},
        {"http://ann:secret@example.org", "/"},
        {"example.org:443", "*"},
        {"/a/b/c/d/e/f/g/h/i/j", "/a/b/c/d/e/f/g/*"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char line[200], name[REQUEST_NAME_BYTES];
        struct name_draft draft;
        snprintf(line, sizeof line, "GET %s HTTP/1.1\r\n", cases[i][0]);
        cr_assert_eq(last_event(&(struct http_stream){0}, line, 0, &draft), HTTP_LINE);
        request_name_of(&draft, name);
        cr_assert_str_eq(name + strlen("GET "), cases[i][1] ?: cases[i][0]);
    }
}

Test(request_name, every_byte_of_a_draft_and_no_other_changes_its_digest) {
    for (size_t length = 0; length <= NAME_DRAFT_BYTES; length++) {
        const struct name_draft draft = {.length = (uint8_t)length};
        for (size_t at = 0; at < NAME_DRAFT_BYTES; at++) {
            struct name_draft other = draft;
            other.text[at] = 'a';
            cr_assert_eq(name_draft_digest(&other) != name_draft_digest(&draft), at < length);
        }
        cr_assert_neq(name_draft_digest(&(struct name_draft){.length = draft.length, .cut = true}),
                      name_draft_digest(&draft));
    }
}

Test(request_name, a_scripts_name_outranks_its_file_in_any_order) {
    static const char file[] = "\x0f\x0aSCRIPT_FILENAME/www/b.php";
    static const char name[] = "\x0b\x80\0\0\x06SCRIPT_NAME/a.php\x0b\x01SCRIPT_NAMXy\x01\0Z";
    const struct fastcgi_bytes parts[] = {{(const unsigned char *)file, sizeof file - 1, 0},
                                          {(const unsigned char *)name, sizeof name - 1, 0}};
    for (size_t first = 0; first < 2; first++) {
        struct fastcgi_script script = {0};
        char made[REQUEST_NAME_BYTES];
        fastcgi_take_params(&script, parts[first]);
        request_name_of(&script.draft, made);
        cr_assert_str_eq(made, first ? "/a.php" : "/www/b.php");
        fastcgi_take_params(&script, parts[!first]);
        request_name_of(&script.draft, made);
        cr_assert_str_eq(made, "/a.php");
    }
}
