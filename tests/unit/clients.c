/* FastCGI headers, the owners of statements and the names of modules. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "tagger/protocols/fastcgi.h"
#include "tagger/protocols/owners.h"
#include "tagger/trace/loads.h"

enum { RECORDS = 40 };

/* Content and padding are all ones, which could pass for headers. */
static size_t write_records(unsigned char *to, struct fastcgi_header *headers, unsigned *seed) {
    static const uint16_t lengths[] = {0, 0, 1, 7, 8, 255, 256, 65535};
    size_t size = 0;
    for (int i = 0; i < RECORDS; i++) {
        struct fastcgi_header header = {size, (uint16_t)rand_r(seed), lengths[rand_r(seed) % 8],
                                        (uint8_t)(1 + rand_r(seed) % 11)};
        unsigned char padding = rand_r(seed) % 2 ? 0 : (unsigned char)rand_r(seed);
        unsigned char bytes[8] = {1,
                                  header.type,
                                  (uint8_t)(header.id >> 8),
                                  (uint8_t)header.id,
                                  (uint8_t)(header.length >> 8),
                                  (uint8_t)header.length,
                                  padding};
        memset(mempcpy(to + size, bytes, sizeof bytes), 1, (size_t)header.length + padding);
        size += sizeof bytes + header.length + padding;
        headers[i] = header;
    }
    return size;
}

Test(fastcgi, headers_are_the_same_however_the_reads_are_split) {
    static unsigned char wire[RECORDS * 66000];
    static const size_t longest_reads[] = {1, 3, 8, 13, 4096, sizeof wire};
    for (unsigned round = 0, seed = 1; round < 18; round++) {
        struct fastcgi_header expected[RECORDS], got;
        struct fastcgi_stream stream = {0};
        size_t size = write_records(wire, expected, &seed), found = 0;
        uint64_t first_read = 0; /* that brought a byte of the next header */
        for (size_t at = 0, count; at < size; at += count) {
            count = 1 + (size_t)rand_r(&seed) % longest_reads[round % 6];
            if (count > size - at) count = size - at;
            struct fastcgi_bytes bytes = {wire + at, count, at};
            if (found < RECORDS && at <= expected[found].began) first_read = at;
            for (; fastcgi_next(&stream, &bytes, &got); found++, first_read = at)
                cr_assert(found < RECORDS && got.type == expected[found].type &&
                          got.id == expected[found].id && got.length == expected[found].length &&
                          got.began == first_read);
        }
        cr_assert_eq(found, RECORDS);
    }
}

Test(fastcgi, another_protocol_gives_no_header_ever_after) {
    struct fastcgi_stream stream = {0};
    struct fastcgi_header header;
    struct fastcgi_bytes http = {(const unsigned char *)"GET / HTTP/1.1\r\n", 16, 0};
    struct fastcgi_bytes record = {(const unsigned char *)"\1\1\0\1\0\0\0", 8, 0};
    cr_assert(!fastcgi_next(&stream, &http, &header) && stream.foreign);
    cr_assert(!fastcgi_next(&stream, &record, &header));
}

Test(owners, are_right_or_unknown_however_many_statements_there_are) {
    static struct owners owners;
    size_t known = 0, wrong = 0;
    for (uintptr_t i = 1; i <= 2 * OWNERS_MAX; i++) owners_set(&owners, i * 16, i);
    for (uintptr_t i = 1; i <= 2 * OWNERS_MAX; i++) {
        uintptr_t owner = owners_get(&owners, i * 16);
        known += owner != 0;
        wrong += owner != i && (owner || i <= OWNERS_MAX / 4);
        owners_forget(&owners, i * 16);
    }
    cr_assert(known <= OWNERS_MAX && wrong == 0);
    cr_assert_eq(owners_get(&owners, 16), 0);
    owners_set(&owners, 8, 1);
    owners_set(&owners, 8, 2);
    cr_assert_eq(owners_get(&owners, 8), 2);
}

Test(loads, a_name_is_below_the_root_only_by_whole_folders) {
    cr_assert_str_eq(loads_name_below("/srv/app", "/srv/app/ext/a.so"), "ext/a.so");
    cr_assert_str_eq(loads_name_below("/", "/a.so"), "a.so");
    cr_assert_null(loads_name_below("/srv/app", "/srv/apple/a.so"));
    cr_assert_null(loads_name_below("/srv/app", "/srv"));
}
