#include "preload/recorder/handle_map.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define HANDLES 3000

static char handles[HANDLES];

static void agrees_with_an_array(void **state)
{
    (void)state;
    static struct handle_map map = HANDLE_MAP_INIT;
    static void *expected[HANDLES];
    unsigned seed = 1;
    for (int step = 0; step < 200000; step++) {
        int i = rand_r(&seed) % HANDLES;
        assert_ptr_equal(handle_map_find(&map, &handles[i]), expected[i]);
        if (rand_r(&seed) % 3) {
            expected[i] = &handles[step % HANDLES];
            assert_true(handle_map_put(&map, &handles[i], expected[i]));
        } else {
            assert_ptr_equal(handle_map_remove(&map, &handles[i]), expected[i]);
            expected[i] = NULL;
        }
    }
    handle_map_clear(&map);
    for (int i = 0; i < HANDLES; i++)
        assert_null(handle_map_find(&map, &handles[i]));
}

static struct handle_map shared = HANDLE_MAP_INIT;
static _Atomic bool is_changing = true;

static void *change_odd_handles(void *unused)
{
    for (int round = 0; round < 100; round++) {
        for (int i = 1; i < HANDLES; i += 2)
            handle_map_put(&shared, &handles[i], &handles[i]);
        for (int i = 1; i < HANDLES; i += 2)
            handle_map_remove(&shared, &handles[i]);
    }
    is_changing = false;
    return unused;
}

static void finds_a_handle_while_others_come_and_go(void **state)
{
    (void)state;
    for (int i = 0; i < HANDLES; i += 2)
        handle_map_put(&shared, &handles[i], &handles[i]);
    pthread_t thread;
    pthread_create(&thread, NULL, change_odd_handles, NULL);
    long misses = 0;
    while (is_changing)
        for (int i = 0; i < HANDLES; i += 2)
            misses += handle_map_find(&shared, &handles[i]) != &handles[i];
    pthread_join(thread, NULL);
    assert_int_equal(misses, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_array),
        cmocka_unit_test(finds_a_handle_while_others_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
