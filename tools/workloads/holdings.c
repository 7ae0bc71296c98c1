/* Holds BLOCKS blocks of about 100 bytes in a hash table, with one in a hundred lost, and then
 * notes the longest that it is kept from running until SIGTERM. It prints that in milliseconds. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct entry {
    struct entry *next;
    char *value;
    char key[72];
};

struct entry **table;
static volatile sig_atomic_t stopping;

static void on_term(int signal) {
    stopping = signal;
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
    size_t entries = argc > 1 ? strtoul(argv[1], NULL, 10) / 2 : 1, buckets = entries / 2 + 1;
    table = calloc(buckets, sizeof(struct entry *));
    unsigned seed = 1;
    for (size_t i = 0; i < entries; i++) { /* NOLINT(clang-analyzer-unix.Malloc): on purpose */
        struct entry *entry = calloc(1, sizeof *entry),
                     **bucket = &table[(size_t)rand_r(&seed) % buckets];
        *entry = (struct entry){*bucket, calloc(1, 120), ""};
        __asm__ volatile("" : : "r"(entry) : "memory");
        if (i % 100) *bucket = entry;
    }
    signal(SIGTERM, on_term);
    puts("ready");
    fflush(stdout);
    double longest = 0;
    for (double before = now_ms(), now; !stopping; before = now) {
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        now = now_ms();
        if (now - before > longest) longest = now - before;
    }
    printf("%.1f\n", longest);
}
