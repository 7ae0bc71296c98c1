#include <criterion/criterion.h>
#include <pthread.h>

#include "tagger/base/region.h"

static void *take_lock(void *region) {
    lock_take(&((struct region *)region)->lock);
    return NULL;
}

/* A thread that ends with the lock stands for one that a fork left behind. */
Test(regions, a_child_grows_one_that_another_thread_was_first_mapping, .timeout = 30) {
    struct region region = REGION(1 << 20);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, take_lock, &region), 0);
    pthread_join(thread, NULL);
    regions_after_fork();
    cr_assert(region_reach(&region, 1));
    cr_assert(region_reach(&region, 1 << 20));
    region_close(&region);
}
