/* Clients' protocols, with messages written out from their specifications. */
#include "tagger/protocols/wire/wire.h"
#include "tests/support/accounts.h"

#include <criterion/criterion.h>
#include <stdio.h>

struct message {
    bool sent;
    const char *bytes;
    size_t count;
};

#define SENT(text) \
    { true, text, sizeof(text) - 1 }
#define GOT(text) \
    { false, text, sizeof(text) - 1 }

/* "connect query!", with a ! for each failure. All but the first message come in pieces. */
static const char *operations_in(const struct message *messages, size_t piece, struct wire *wire) {
    static char listed[512];
    size_t length = 0;
    *listed = '\0';
    for (const struct message *message = messages; message->bytes; message++) {
        for (size_t at = 0; at < message->count;) {
            size_t left = message->count - at;
            struct wire_bytes bytes = {(const uint8_t *)message->bytes + at,
                                       message == messages || left < piece ? left : piece};
            at += bytes.count;
            while (bytes.count) {
                enum operation operation =
                    (message->sent ? wire_sent : wire_received)(wire, &bytes);
                if (operation != NO_OPERATION)
                    length += (size_t)sprintf(listed + length, "%s%s", length ? " " : "",
                                              operation_names[operation]);
            }
        }
        if (wire->failed) length += (size_t)sprintf(listed + length, "!");
        wire->failed = false;
    }
    return listed;
}

static void assert_conversation(enum hostcall_class class, const char *expected,
                                const struct message *messages) {
    for (size_t piece = 1; piece < 64; piece++) {
        struct wire wire = {0};
        cr_assert_str_eq(operations_in(messages, piece, &wire), expected);
        cr_assert_eq(wire_class(&wire), class);
    }
}

#define ASSERT_CONVERSATION(class, expected, ...) \
    assert_conversation(class, expected, (const struct message[]){__VA_ARGS__, {0}})

#define GREETING         \
    GOT("\x20\0\0\0\x0a" \
        "8.0.36\0"       \
        "abcdefghijklmnopqrstuvwx")

Test(wire, mysql_has_an_operation_for_each_command) {
    ASSERT_CONVERSATION(CLASS_MYSQL, "connect query! prepare execute close", GREETING,
                        SENT("\x08\0\0\1\x85\xa2\0\0root"), GOT("\1\0\0\2\0"),
                        SENT("\6\0\0\0\3\1\0\0\0\3"), GOT("\3\0\0\1\xff\1\1"),
                        SENT("\2\0\0\0\x16?"), GOT("\1\0\0\1\0\1\0\0\2\xff"),
                        SENT("\1\0\0\0\x17\1\0\0\0\1"));
}

Test(wire, an_encrypted_connection_is_left_alone) {
    ASSERT_CONVERSATION(CLASS_NONE, "connect", GREETING, SENT("\4\0\0\1\x85\xaa\0\0\1\0\0\0\3"));
    ASSERT_CONVERSATION(CLASS_NONE, "connect", SENT("\0\0\0\x08\x04\xd2\x16\x2f"), GOT("S"),
                        SENT("Q\0\0\0\4"));
}

#define STARTUP SENT("\0\0\0\x09\0\3\0\0\0")
#define PARSE "P\0\0\0\4"
#define BIND "B\0\0\0\4"
#define EXECUTE "E\0\0\0\4"
#define SYNC "S\0\0\0\4"

Test(wire, postgres_has_simple_and_extended_queries) {
    ASSERT_CONVERSATION(CLASS_POSTGRES, "connect query! query prepare execute close",
                        SENT("\0\0\0\x08\x04\xd2\x16\x2f"), GOT("N"), STARTUP, GOT("R\0\0\0\5E"),
                        SENT("Q\0\0\0\6X\0"), GOT("T\0\0\0\4E\0\0\0\4"),
                        SENT(PARSE BIND EXECUTE SYNC), SENT(PARSE SYNC),
                        SENT(BIND EXECUTE SYNC "X\0\0\0\4"));
}

Test(wire, postgres_counts_each_statement_of_a_pipeline_and_a_cursors_once) {
    ASSERT_CONVERSATION(CLASS_POSTGRES, "connect prepare query execute execute execute fetch",
                        STARTUP, SENT(PARSE PARSE BIND EXECUTE BIND EXECUTE BIND EXECUTE SYNC),
                        SENT(BIND SYNC), SENT(EXECUTE SYNC), SENT(EXECUTE SYNC));
}

Test(wire, redis_counts_pipelined_commands_but_not_what_a_value_holds) {
    ASSERT_CONVERSATION(CLASS_REDIS, "connect command command command",
                        SENT("*1\r\n$4\r\nPING\r\n"), GOT("-ERR\r\n"),
                        SENT("*2\r\n$4\r\nECHO\r\n$4\r\n*1\r\n\r\n*1\r\n$4\r\nPING\r\n"));
}

Test(wire, memcached_is_read_in_both_protocols) {
    ASSERT_CONVERSATION(CLASS_MEMCACHED, "get set mget increment! close", SENT("get a\r\n"),
                        GOT("END\r\n"), SENT("set a 0 0 7 noreply\r\nget b\r\n\r\ngets a b\r\n"),
                        GOT("END\r\n"), SENT("incr a 1\r\n"), GOT("CLIENT_ERROR\r\n"),
                        SENT("quit\r\n"));
#define REST "\0\0\0\0\0\0\0\0\0\0\0\0"
    ASSERT_CONVERSATION(CLASS_MEMCACHED, "get delete!", SENT("\x80\0\0\1\0\0\0\0\0\0\0\1" REST "a"),
                        GOT("\x81\0\0\0\0\0\0\1\0\0\0\0" REST),
                        SENT("\x80\4\0\1\0\0\0\0\0\0\0\1" REST "a"),
                        GOT("\x81\4\0\0\0\0\0\4\0\0\0\0" REST));
}

Test(wire, other_protocols_are_not_taken_for_them) {
    ASSERT_CONVERSATION(CLASS_NONE, "", SENT("GET / HTTP/1.1\r\n\r\n"), GOT("HTTP/1.1 200 OK\r\n"));
    ASSERT_CONVERSATION(CLASS_NONE, "", GOT("220 mail ESMTP\r\n"), SENT("get a\r\n"));
    ASSERT_CONVERSATION(CLASS_NONE, "", SENT("\x16\3\1\2\0\1\0\1\xfc"));
}

Test(wire, any_bytes_are_taken_whole_in_any_protocol) {
    static const uint8_t telling[] = "\0\0\0\1\4\x80\x81\xff*$19 \r\nget";
    uint64_t seed = 1;
    for (unsigned round = 0; round < 20000; round++) {
        struct wire wire = {.protocol = (uint8_t)(round % WIRE_FOREIGN)};
        for (unsigned turn = 0; turn < 4; turn++) {
            uint8_t noise[32];
            for (size_t i = 0; i < sizeof noise; i++)
                noise[i] = telling[random_below(&seed, sizeof telling)];
            size_t count = 1 + random_below(&seed, sizeof noise), steps = 0;
            struct wire_bytes bytes = {noise + sizeof noise - count, count};
            while (bytes.count && steps++ <= count)
                (turn % 2 ? wire_received : wire_sent)(&wire, &bytes);
            if (bytes.count || bytes.at != noise + sizeof noise) cr_assert_fail("round %u", round);
        }
    }
}
