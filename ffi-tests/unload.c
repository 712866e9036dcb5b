/* Loads, uses and unloads the library, as a program with plug-ins does, and checks that nothing piles up. */

#include <dlfcn.h>
#include <pthread.h>

#include <infiniband/ibnetdisc.h>

#include "leaks.h"

#define LIBRARY "libibnetdisc.so.5"
#define ROUNDS 20
#define CALL(name) ((__typeof__(&name))dlsym(library, #name))

static void *use_library(void *unused)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	CHECK(library);
	ibnd_fabric_t *scanned = CALL(ibnd_discover_fabric)(NULL, 0, NULL, NULL);
	CHECK(scanned && CALL(ibnd_cache_fabric)(scanned, "unload.cache", 0) == 0);
	ibnd_fabric_t *loaded = CALL(ibnd_load_fabric)("unload.cache", 0);
	CHECK(loaded);
	CALL(ibnd_destroy_fabric)(scanned);
	CALL(ibnd_destroy_fabric)(loaded);
	CHECK(dlclose(library) == 0);
	return unused;
}

static void run_rounds(int count)
{
	while (count--)
		use_library(NULL);
}

int main(void)
{
	CHECK(!dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD));
	/* A thread that ends after the unloading must run none of the library's code. */
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, use_library, NULL) == 0 && pthread_join(thread, NULL) == 0);
	check_for_leaks(run_rounds, ROUNDS);
	return 0;
}
