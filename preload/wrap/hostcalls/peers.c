#include "preload/wrap/hostcalls/peers.h"

#include "preload/time/timed_thread.h"
#include "tagger/base/text.h"

#include <netinet/in.h>
#include <sys/un.h>

enum { PEERS_MAX = 1 << 17, PEER_NAMES_MAX = 256, NAME_BYTES = sizeof(struct sockaddr_un) };

static struct region peers = {.capacity = PEERS_MAX * sizeof(struct peer)};

struct peer *peer_at(long descriptor) {
    size_t index = (unsigned)descriptor;
    if ((index + 1) * sizeof(struct peer) > LOAD_ACQUIRE(peers.ready)) return NULL;
    struct peer *peer = (struct peer *)peers.start + index;
    return LOAD_ACQUIRE(peer->name) ? peer : NULL;
}

bool peers_exist(void) {
    return LOAD_RELAXED(peers.ready) != 0;
}

void peers_forget(long descriptor) {
    struct peer *peer = peer_at(descriptor);
    if (peer) STORE_RELAXED(peer->name, 0);
}

static void spell_ipv4(struct text *text, const uint8_t *bytes) {
    for (unsigned i = 0; i < sizeof(struct in_addr); i++) {
        if (i) text_add(text, ".");
        text_number(text, bytes[i]);
    }
}

/* The first run of zeros is shortened. */
static void spell_ipv6(struct text *text, const struct in6_addr *address) {
    enum { GROUPS = 8 };
    const uint16_t *groups = address->s6_addr16;
    bool shortened = false;
    text_add(text, "[");
    for (unsigned i = 0; i < GROUPS; i++) {
        if (!shortened && i + 1 < GROUPS && !groups[i] && !groups[i + 1]) {
            while (i + 1 < GROUPS && !groups[i + 1]) i++;
            text_add(text, "::");
            shortened = true;
            continue;
        }
        if (i && text->start[text->length - 1] != ':') text_add(text, ":");
        text_hex_number(text, __builtin_bswap16(groups[i]));
    }
    text_add(text, "]");
}

/* False for a family that has no peer in this sense, such as netlink. */
static bool spell(struct text *text, const struct sockaddr *address, socklen_t length) {
    const struct sockaddr_in *ipv4 = (const void *)address;
    const struct sockaddr_in6 *ipv6 = (const void *)address;
    const char *path = ((const struct sockaddr_un *)address)->sun_path;
    if (length <= offsetof(struct sockaddr_un, sun_path)) return false;
    if (address->sa_family == AF_UNIX) {
        size_t room = smaller(length, NAME_BYTES) - offsetof(struct sockaddr_un, sun_path);
        bool abstract = !*path;
        if (abstract) text_add(text, "@");
        text_bytes(text, path + abstract, strnlen(path + abstract, room - abstract));
        return true;
    }
    if (address->sa_family == AF_INET && length >= sizeof *ipv4)
        spell_ipv4(text, (const uint8_t *)&ipv4->sin_addr);
    else if (address->sa_family == AF_INET6 && length >= sizeof *ipv6)
        spell_ipv6(text, &ipv6->sin6_addr);
    else
        return false;
    text_add(text, ":");
    text_number(text, __builtin_bswap16(ipv4->sin_port));
    return true;
}

/* A crawler has peers without end, and must not use up the names of scopes. */
static entry_id label_of(const char *name) {
    static _Atomic uint64_t admitted[PEER_NAMES_MAX];
    uint64_t hash = 1;
    for (const char *at = name; *at; at++) hash = hash_word(hash ^ hash >> 29 ^ (uint8_t)*at) | 1;
    for (unsigned i = 0; i < PEER_NAMES_MAX; i++) {
        uint64_t seen = LOAD_RELAXED(admitted[i]);
        if ((!seen && atomic_compare_exchange_strong(&admitted[i], &seen, hash)) || seen == hash)
            return scopes_entry(ENTRY_LABEL, name, CLASS_NONE);
    }
    return scopes_entry(ENTRY_LABEL, "(other peers)", CLASS_NONE);
}

static struct peer *add(int descriptor, const char *name, bool is_pair, bool is_stream) {
    static _Atomic uintptr_t serials;
    if ((unsigned)descriptor >= PEERS_MAX ||
        !region_reach(&peers, ((size_t)descriptor + 1) * sizeof(struct peer)))
        return NULL;
    struct peer *peer = (struct peer *)peers.start + descriptor;
    STORE_RELAXED(peer->due, false);
    STORE_RELAXED(peer->connector, 0);
    STORE_RELAXED(peer->foreign, is_pair || !is_stream);
    peer->is_pair = is_pair;
    peer->is_stream = is_stream;
    /* Another thread may be finishing with the last socket of this number. */
    if (atomic_exchange(&peer->taken, true)) {
        STORE_RELAXED(peer->foreign, true);
    } else {
        peer->operation = NO_OPERATION;
        peer->serial = atomic_fetch_add(&serials, 2) + 1;
        peer->wire = (struct wire){0};
        STORE_RELEASE(peer->taken, false);
    }
    STORE_RELEASE(peer->name, label_of(name));
    return peer_at(descriptor);
}

struct peer *peers_connect(int descriptor, bool is_stream, const struct sockaddr *address,
                           socklen_t length) {
    char name[NAME_BYTES];
    struct text text = TEXT_IN(name);
    return spell(&text, address, length) ? add(descriptor, name, false, is_stream) : NULL;
}

void peers_pair(int descriptor) {
    add(descriptor, "socketpair", true, true);
}
