/*
 * Runs its arguments in order, on either library: harness max_hops=2 scan save=a.cache load=a.cache print
 *
 * An argument sets a field of the scan's configuration, or is one of `steps`. A scan, load or save
 * that fails prints its errno, and the rest goes on.
 */

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "check.h"
#include "print.h"

/* Only our header defines it. */
#ifdef IBND_NODEDESC_SIZE
#include <infiniband/ibnetdisc_ext.h>
#define CLEARS_ERRNO true
#else
#define CLEARS_ERRNO false
#endif

#define MOST_THREADS 8

static char *device;
static int device_port;
static ib_portid_t from;
static ibnd_config_t config;
static ibnd_fabric_t *fabric;
static volatile sig_atomic_t ticks;

static unsigned long long number(const char *text)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 0);
	CHECK(end != text && !*end);
	return value;
}

static void report(const char *call, bool has_succeeded)
{
	if (has_succeeded)
		CHECK(!CLEARS_ERRNO || errno == 0);
	else
		printf("%s failed: errno %d\n", call, errno);
}

/* Drops the fabric, and leaves an errno that the next call must replace. */
static void begin(void)
{
	ibnd_destroy_fabric(fabric);
	errno = EDOM;
}

static void scan(char *unused)
{
	(void)unused;
	begin();
	fabric = ibnd_discover_fabric(device, device_port, &from, &config);
	report("scan", fabric);
}

static void load(char *file)
{
	begin();
	fabric = ibnd_load_fabric(file, 0);
	report("load", fabric);
}

static void save_with(char *file, unsigned flags)
{
	errno = EDOM;
	int status = ibnd_cache_fabric(fabric, file, flags);
	CHECK(status == 0 || status == -1);
	report("save", status == 0);
}

static void save(char *file)
{
	save_with(file, IBND_CACHE_FABRIC_FLAG_DEFAULT);
}

static void save_new(char *file)
{
	save_with(file, IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE);
}

static void print(char *part)
{
	if (!fabric)
		puts("no fabric");
	else if (!strcmp(part, "grouping"))
		print_grouping(stdout, fabric);
	else if (!strcmp(part, "packets"))
		printf("%u packets\n", fabric->total_mads_used);
	else if (!strcmp(part, "nodes")) {
		ibnd_iter_nodes(fabric, print_node_name, stdout);
		putchar('\n');
	} else {
		CHECK(!*part);
		print_fabric(stdout, fabric);
	}
}

static void find_port(char *route)
{
	printf("port at \"%s\":", route);
	print_port_name(ibnd_find_port_dr(fabric, route), stdout);
	putchar('\n');
}

static void find_node(char *route)
{
	printf("node at \"%s\":", route);
	print_node_name(ibnd_find_node_dr(fabric, route), stdout);
	putchar('\n');
}

static void *describe(void *subject)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	CHECK(out);
	print_fabric(out, subject);
	CHECK(fclose(out) == 0);
	return text;
}

static void *scan_and_describe(void *unused)
{
	(void)unused;
	ibnd_fabric_t *own = ibnd_discover_fabric(device, device_port, &from, &config);
	CHECK(own && errno == 0);
	char *text = describe(own);
	ibnd_destroy_fabric(own);
	return text;
}

/* Each thread must come back with the present fabric's description. */
static void in_threads(size_t count, void *(*work)(void *))
{
	pthread_t threads[MOST_THREADS];
	CHECK(count <= COUNT(threads));
	for (size_t i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], NULL, work, fabric) == 0);
	char *expected = describe(fabric);
	for (size_t i = 0; i < count; i++) {
		void *text;
		CHECK(pthread_join(threads[i], &text) == 0);
		CHECK(!strcmp(text, expected));
		free(text);
	}
	free(expected);
	printf("%zu threads agree\n", count);
}

static void readers(char *count)
{
	in_threads(number(count), describe);
}

static void scanners(char *count)
{
	in_threads(number(count), scan_and_describe);
}

static void tick(int signal_number)
{
	(void)signal_number;
	ticks = 1;
}

/* Scans under an interval timer whose signal restarts no call. */
static void scan_interrupted(char *microseconds)
{
	struct sigaction action = {.sa_handler = tick};
	struct timeval period = {.tv_usec = number(microseconds)};
	CHECK(sigaction(SIGALRM, &action, NULL) == 0);
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
	scan(NULL);
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL) == 0);
	CHECK(ticks);
}

static void limit(int resource, rlim_t most)
{
	struct rlimit limits;
	CHECK(getrlimit(resource, &limits) == 0);
	limits.rlim_cur = most;
	CHECK(setrlimit(resource, &limits) == 0);
}

/* A write beyond the limit fails, as on a full disk. */
static void limit_files(char *bytes)
{
	signal(SIGXFSZ, SIG_IGN);
	limit(RLIMIT_FSIZE, number(bytes));
}

static void die(int signal_number)
{
	(void)signal_number;
	raise(SIGKILL);
}

/* A write beyond the limit kills the process. */
static void kill_at(char *bytes)
{
	signal(SIGXFSZ, die);
	limit(RLIMIT_FSIZE, number(bytes));
}

/* Leaves this much address space beyond what is in use. */
static void spare_memory(char *bytes)
{
	unsigned long pages;
	FILE *usage = fopen("/proc/self/statm", "r");
	CHECK(usage && fscanf(usage, "%lu", &pages) == 1 && fclose(usage) == 0);
	limit(RLIMIT_AS, pages * sysconf(_SC_PAGESIZE) + number(bytes));
}

static void set_umask(char *mask)
{
	umask(number(mask));
}

/* Root would pass every permission check. */
static void drop_root(char *user)
{
	CHECK(geteuid() != 0 || seteuid(number(user)) == 0);
}

static void close_descriptor(char *descriptor)
{
	CHECK(close(number(descriptor)) == 0);
}

static void say(char *text)
{
	puts(text);
}

/* Says so, and then waits for the end of stdin. */
static void get_ready(char *text)
{
	puts(text);
	fflush(stdout);
	while (getchar() != EOF)
		;
}

static void set_route(char *route)
{
	CHECK(str2drpath(&from.drpath, route, 0, 0) >= 0);
}

static void set_device(char *name)
{
	device = name;
}

#ifdef IBND_NODEDESC_SIZE
static void print_problem(const ibnd_problem_t *problem, void *count)
{
	++*(int *)count;
	printf("problem kind=%d attribute=%#x status=%d at", problem->kind, problem->attribute, problem->status);
	print_node_name(problem->node, stdout);
	printf("[%d]", problem->portnum);
	if (problem->route)
		print_hops(stdout, problem->route);
	printf(": %s\n", problem->message);
}

static void problems(char *unused)
{
	static const char *const names[] = {
		[IBND_FABRIC_UNKNOWN] = "unknown", [IBND_FABRIC_COMPLETE] = "complete", [IBND_FABRIC_PARTIAL] = "partial"};
	int visited = 0;
	(void)unused;
	puts(names[ibnd_fabric_completeness(fabric)]);
	int count = ibnd_iter_problems(fabric, print_problem, &visited);
	CHECK(count == visited && count == ibnd_iter_problems(fabric, NULL, NULL));
}
#endif

static const struct {
	const char *name;
	void (*run)(char *value);
} steps[] = {
	{"scan", scan},
	{"scan_interrupted", scan_interrupted},
	{"scanners", scanners},
	{"load", load},
	{"save", save},
	{"save_new", save_new},
	{"print", print},
	{"find_port", find_port},
	{"find_node", find_node},
	{"readers", readers},
	{"limit_files", limit_files},
	{"kill_at", kill_at},
	{"spare_memory", spare_memory},
	{"umask", set_umask},
	{"drop_root", drop_root},
	{"close", close_descriptor},
	{"say", say},
	{"get_ready", get_ready},
	{"route", set_route},
	{"device", set_device},
#ifdef IBND_NODEDESC_SIZE
	{"problems", problems},
#endif
};

static bool set_number(const char *name, const char *value)
{
#define SET(text, field) (!strcmp(name, text) && ((field) = number(value), true))
#define SET_CONFIG(field) SET(#field, config.field)
	return SET_CONFIG(max_smps) || SET_CONFIG(show_progress) || SET_CONFIG(max_hops) || SET_CONFIG(debug) ||
	       SET_CONFIG(timeout_ms) || SET_CONFIG(retries) || SET_CONFIG(flags) || SET_CONFIG(mkey) ||
	       SET("ibdebug", ibdebug) || SET("port", device_port) || SET("lid", from.lid) || SET("sl", from.sl) ||
	       SET("hop_count", from.drpath.cnt) || SET("drslid", from.drpath.drslid) ||
	       SET("drdlid", from.drpath.drdlid) || SET("qp", from.qp) || SET("qkey", from.qkey);
}

static void run(char *argument)
{
	char *name = strsep(&argument, "=");
	char *value = argument ? argument : "";
	for (size_t i = 0; i < COUNT(steps); i++) {
		if (!strcmp(name, steps[i].name)) {
			steps[i].run(value);
			return;
		}
	}
	CHECK(set_number(name, value));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		run(argv[i]);
	ibnd_destroy_fabric(fabric);
	return 0;
}
