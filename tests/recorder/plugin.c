/* A library that launches twice as it is loaded and three times as it is unloaded. */
#include "tests/recorder/app.h"

__attribute__((constructor)) static void on_load(void)
{
    app_open();
    app_launch(app.queue, 2);
}

__attribute__((destructor)) static void on_unload(void)
{
    app_launch(app.queue, 3);
}
