/* Times whichever libibnetdisc the loader finds, and prints each figure as "name value".
 *
 *   calls scan [CAP]       a scan of the default port
 *   calls file IN OUT      every other call, on the cache file IN
 *   calls floors IN OUT    the least that a load and a save of IN could take
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <infiniband/ibnetdisc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum { SAMPLES = 2048, LOOKUPS = 40000, WALKS = 5, ROUTE_TEXT = 64, CHUNK = 65536 };

static struct timespec started;
static volatile uintptr_t sink;

static void start(void)
{
	clock_gettime(CLOCK_MONOTONIC, &started);
}

static void stop(const char *name, int repeats)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	printf("%s %g\n", name, ((now.tv_sec - started.tv_sec) + (now.tv_nsec - started.tv_nsec) / 1e9) / repeats);
}

#define MEASURE(name, repeats, call)                \
	do {                                        \
		start();                            \
		for (int i = 0; i < (repeats); i++) \
			call;                       \
		stop(name, repeats);                \
	} while (0)

/* getrusage() would count what the parent held before the exec. */
static void print_peak(const char *name)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib;

	while (status && fgets(line, sizeof line, status))
		if (sscanf(line, "VmHWM: %ld", &kib) == 1)
			printf("%s %ld\n", name, kib * 1024);
	if (status)
		fclose(status);
}

static ibnd_fabric_t *needed(ibnd_fabric_t *fabric)
{
	if (!fabric)
		errx(1, "no fabric");
	return fabric;
}

static void scan(unsigned cap)
{
	ibnd_config_t config = { .max_smps = cap, .flags = IBND_CONFIG_MLX_EPI };
	ibnd_fabric_t *fabric = NULL;

	MEASURE("scan", 1, fabric = needed(ibnd_discover_fabric(NULL, 0, NULL, &config)));
	print_peak("scan-memory");
	printf("packets %u\n", fabric->total_mads_used);
}

static struct {
	uint64_t node_guid, port_guid;
	uint16_t lid;
	char route[ROUTE_TEXT];
} samples[SAMPLES];

static ibnd_port_t *random_cabled_port(ibnd_node_t *node)
{
	for (;;) {
		ibnd_port_t *port = node->ports[random() % (node->numports + 1)];
		if (port && port->remoteport)
			return port;
	}
}

static void take_samples(ibnd_fabric_t *fabric, size_t node_count)
{
	ibnd_node_t **nodes = calloc(node_count, sizeof *nodes), **next = nodes;

	if (!nodes)
		err(1, "calloc");
	for (ibnd_node_t *node = fabric->nodes; node; node = node->next)
		*next++ = node;
	for (int i = 0; i < SAMPLES; i++) {
		ibnd_port_t *port = random_cabled_port(nodes[random() % node_count]);
		ibnd_node_t *at = fabric->from_node;
		char *end = stpcpy(samples[i].route, "0");

		samples[i].node_guid = port->node->guid;
		samples[i].port_guid = port->guid;
		samples[i].lid = port->base_lid;
		for (int hop = 0; hop < 5; hop++) {
			port = random_cabled_port(at);
			end += sprintf(end, ",%d", port->portnum);
			at = port->remoteport->node;
		}
	}
	free(nodes);
}

static void count_node(ibnd_node_t *node, void *count)
{
	*(size_t *)count += node->numports > 0;
}

static void count_port(ibnd_port_t *port, void *count)
{
	*(size_t *)count += port->portnum >= 0;
}

static void file(const char *in, const char *out)
{
	ibnd_fabric_t *fabric = NULL;
	size_t nodes = 0, ports = 0;

	MEASURE("load", 1, fabric = needed(ibnd_load_fabric(in, 0)));
	print_peak("load-memory");
	MEASURE("iterate-nodes", WALKS, ibnd_iter_nodes(fabric, count_node, &nodes));
	MEASURE("iterate-ports", WALKS, ibnd_iter_ports(fabric, count_port, &ports));
	take_samples(fabric, nodes / WALKS);
	MEASURE("find-node-guid", LOOKUPS, sink = (uintptr_t)ibnd_find_node_guid(fabric, samples[i % SAMPLES].node_guid));
	MEASURE("find-port-guid", LOOKUPS, sink = (uintptr_t)ibnd_find_port_guid(fabric, samples[i % SAMPLES].port_guid));
	MEASURE("find-lid", LOOKUPS, sink = (uintptr_t)ibnd_find_port_lid(fabric, samples[i % SAMPLES].lid));
	MEASURE("find-route", LOOKUPS, sink = (uintptr_t)ibnd_find_port_dr(fabric, samples[i % SAMPLES].route));
	MEASURE("save", 1, if (ibnd_cache_fabric(fabric, out, 0)) errx(1, "no save"));
	MEASURE("destroy", 1, ibnd_destroy_fabric(fabric));
}

static void bare_write(const char *out, size_t size)
{
	static char chunk[CHUNK] = { 1 };
	int descriptor = open(out, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	for (size_t done = 0; done < size; done += CHUNK)
		if (write(descriptor, chunk, size - done < CHUNK ? size - done : CHUNK) < 0)
			err(1, "%s", out);
	close(descriptor);
}

/* Reads the file, and fills as much fresh memory as its structs take. */
static void bare_load(const char *in, size_t size)
{
	static char chunk[CHUNK];
	int descriptor = open(in, O_RDONLY);
	char *structs = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (structs == MAP_FAILED)
		err(1, "mmap");
	madvise(structs, size, MADV_HUGEPAGE);
	madvise(structs, size, MADV_POPULATE_WRITE);
	while (read(descriptor, chunk, CHUNK) > 0)
		;
	memset(structs, 1, size);
	close(descriptor);
}

static void floors(const char *in, const char *out)
{
	FILE *cache = fopen(in, "r");
	struct stat status;
	uint32_t header[4];

	if (!cache || fstat(fileno(cache), &status) || fread(header, sizeof header, 1, cache) != 1)
		err(1, "%s", in);
	fclose(cache);
	MEASURE("load", 1, bare_load(in, le32toh(header[2]) * (sizeof(ibnd_node_t) + sizeof(ibnd_chassis_t)) +
					 le32toh(header[3]) * (sizeof(ibnd_port_t) + sizeof(ibnd_port_t *))));
	MEASURE("save", 1, bare_write(out, status.st_size));
}

int main(int argc, char **argv)
{
	if ((argc == 2 || argc == 3) && !strcmp(argv[1], "scan"))
		scan(argc == 3 ? atoi(argv[2]) : 0);
	else if (argc == 4 && !strcmp(argv[1], "file"))
		file(argv[2], argv[3]);
	else if (argc == 4 && !strcmp(argv[1], "floors"))
		floors(argv[2], argv[3]);
	else
		errx(2, "usage: calls scan [CAP] | file IN OUT | floors IN OUT");
	return 0;
}
