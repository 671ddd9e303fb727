/* A library that is linked with another copy of CUPTI than the one that kwatch has loaded. */
#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <stdbool.h>

static void ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)user, (void)domain, (void)id, (void)data;
}

bool subscribes_to_its_own_copy(void)
{
    __typeof__(&cuptiSubscribe) own = dlsym(dlopen("libcupti.so.0", RTLD_NOW), "cuptiSubscribe");
    CUpti_SubscriberHandle subscriber;

    return cuptiSubscribe(&subscriber, ignore, NULL) == CUPTI_SUCCESS &&
           own(&subscriber, ignore, NULL) == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}
