/* Between two scans, blocks may change holders without growing: a variable takes over from a stack,
 * or another comes to share them. A scan keeps no addresses, so this is told by site. What one
 * holder gained of a site's bytes, as far as others lost as many, is taken to have moved. */
#include "report/answers/leaks/leaks.h"

struct stake {
    uint32_t holder;
    uint64_t site;
    int64_t change;
};

static int64_t change_of(const struct keeper *keeper) {
    return wrapping_add(keeper->kept.bytes, keeper->before.bytes, -1);
}

void leaks_find_moves(struct leaks *leaks) {
    ARRAY(struct stake) stakes = {0}; /* by holder and site */
    ARRAY(int64_t) losses = {0};      /* by site */
    struct map stake_index = {0}, loss_index = {0};
    struct keeper *keepers = leaks->keepers.rows;
    array_each (keeper, &leaks->keepers) {
        if (!keeper->site) continue;
        uint32_t holder = keeper->parent - 1;
        while (keepers[holder].parent) holder = keepers[holder].parent - 1;
        uint64_t site = place_key(keeper->site, true);
        struct stake *stake =
            array_keyed(&stakes, &stake_index, key_join(key_join(0, holder), site));
        *stake = (struct stake){holder, site, wrapping_add(stake->change, change_of(keeper), 1)};
        array_each (child, &keeper->children)
            stake->change = wrapping_add(stake->change, change_of(&keepers[*child]), -1);
    }
    array_each (stake, &stakes) {
        int64_t *loss = array_keyed(&losses, &loss_index, stake->site);
        if (stake->change < 0) *loss = wrapping_add(*loss, stake->change, -1);
    }
    array_each (stake, &stakes) {
        int64_t loss = *array_keyed(&losses, &loss_index, stake->site);
        int64_t *moved = &keepers[stake->holder].moved_bytes;
        if (stake->change > 0)
            *moved = wrapping_add(*moved, stake->change < loss ? stake->change : loss, 1);
    }
    free(stakes.rows);
    free(losses.rows);
    map_free(&stake_index);
    map_free(&loss_index);
}

int64_t holder_growth(const struct keeper *holder) {
    return wrapping_add(change_of(holder), holder->moved_bytes, -1);
}
