/* SPDX-License-Identifier: MIT OR Apache-2.0 */

/* InfiniBand fabric discovery. Every pointer argument may be NULL. */

#ifndef _IBNETDISC_H_
#define _IBNETDISC_H_

/* Written by cbindgen from src/ffi. */

#include <stdio.h>
#include <infiniband/mad.h>

/**
 * The length of `nodedesc`: 64 up to rdma-core 42, and 65 since. A library serves only one.
 */
#define IBND_NODEDESC_SIZE 65

struct ibnd_chassis;
struct ibnd_node;
struct ibnd_port;

/**
 * The length of `ch_type_str`.
 */
#define CHASSIS_TYPE_SIZE 20

/**
 * The highest index in `spinenode`.
 */
#define SPINES_MAX_NUM 18

/**
 * The highest index in `linenode`.
 */
#define LINES_MAX_NUM 36

/**
 * The length of `spinenode`.
 */
#define IBND_SPINE_SLOTS 19

/**
 * The length of `linenode`.
 */
#define IBND_LINE_SLOTS 37

/**
 * The buckets in `nodestbl` and `portstbl`.
 */
#define HTSZ 137

/**
 * In `ibnd_config_t.flags`: read Mellanox ExtendedPortInfo, which tells FDR10 from QDR.
 */
#define IBND_CONFIG_MLX_EPI (1 << 0)

/**
 * For `ibnd_cache_fabric`: replace the file if it exists.
 */
#define IBND_CACHE_FABRIC_FLAG_DEFAULT 0

/**
 * For `ibnd_cache_fabric`: fail with EEXIST if the file exists.
 */
#define IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE 1

/**
 * A port of a node.
 */
struct ibnd_port {
  /**
   * The port GUID, which all ports of a switch share.
   */
  uint64_t guid;
  /**
   * The number on its node.
   */
  int portnum;
  /**
   * The number on a director's front panel, or 0.
   */
  int ext_portnum;
  /**
   * The node that it belongs to.
   */
  struct ibnd_node *node;
  /**
   * The far end of its cable, or NULL.
   */
  struct ibnd_port *remoteport;
  /**
   * Its first LID, or port 0's on a switch.
   */
  uint16_t base_lid;
  /**
   * It owns 2 to this power LIDs.
   */
  uint8_t lmc;
  /**
   * PortInfo, for libibmad's decoders. Zero if it never came.
   */
  uint8_t info[IB_SMP_DATA_SIZE];
  /**
   * Mellanox ExtendedPortInfo, or zeros.
   */
  uint8_t ext_info[IB_SMP_DATA_SIZE];
  /**
   * The next in its bucket of `portstbl`.
   */
  struct ibnd_port *htnext;
};

/**
 * A box that holds one or more nodes.
 */
struct ibnd_chassis {
  /**
   * The next in `ibnd_fabric_t.chassis`.
   */
  struct ibnd_chassis *next;
  /**
   * Its GUID.
   */
  uint64_t chassisguid;
  /**
   * Its number, or 0 for a box that has no members.
   */
  unsigned char chassisnum;
  /**
   * The nodes that share its system image GUID, up to 255.
   */
  unsigned char nodecount;
  /**
   * Its members that are not boards, linked by `next_chassis_node`.
   */
  struct ibnd_node *nodes;
  /**
   * A director's spine chips, from index 1.
   */
  struct ibnd_node *spinenode[IBND_SPINE_SLOTS];
  /**
   * A director's line chips and router modules, from index 1.
   */
  struct ibnd_node *linenode[IBND_LINE_SLOTS];
};

/**
 * A switch, channel adapter or router.
 */
struct ibnd_node {
  /**
   * The next in `ibnd_fabric_t.nodes`.
   */
  struct ibnd_node *next;
  /**
   * A working route from the port that scanned. Zero after a load.
   */
  ib_portid_t path_portid;
  /**
   * A switch's LID. 0 on other nodes.
   */
  uint16_t smalid;
  /**
   * A switch's LMC. 0 on other nodes.
   */
  uint8_t smalmc;
  /**
   * Whether a switch has an enhanced port 0.
   */
  int smaenhsp0;
  /**
   * SwitchInfo, for libibmad's decoders.
   */
  uint8_t switchinfo[IB_SMP_DATA_SIZE];
  /**
   * The node GUID.
   */
  uint64_t guid;
  /**
   * IB_NODE_CA, IB_NODE_SWITCH or IB_NODE_ROUTER.
   */
  int type;
  /**
   * The highest port number.
   */
  int numports;
  /**
   * NodeInfo, for libibmad's decoders.
   */
  uint8_t info[IB_SMP_DATA_SIZE];
  /**
   * NodeDescription: 64 untrusted bytes. Only a 65th is sure to be NUL.
   */
  char nodedesc[IBND_NODEDESC_SIZE];
  /**
   * `numports + 1` entries, by port number. Any may be NULL.
   */
  struct ibnd_port **ports;
  /**
   * The next in `ibnd_chassis_t.nodes`.
   */
  struct ibnd_node *next_chassis_node;
  /**
   * The chassis that holds this node, or NULL.
   */
  struct ibnd_chassis *chassis;
  /**
   * A Voltaire director's model, from 1.
   */
  unsigned char ch_type;
  /**
   * A Mellanox director's model.
   */
  char ch_type_str[CHASSIS_TYPE_SIZE];
  /**
   * The chip's number on its board.
   */
  unsigned char ch_anafanum;
  /**
   * The board's slot.
   */
  unsigned char ch_slotnum;
  /**
   * 1 for a line, 2 for a spine, 3 for a router module.
   */
  unsigned char ch_slot;
  /**
   * Whether grouping recognised this node.
   */
  unsigned char ch_found;
  /**
   * The next in its bucket of `nodestbl`.
   */
  struct ibnd_node *htnext;
  /**
   * The next node of the same type.
   */
  struct ibnd_node *type_next;
};

/**
 * A subnet. Every list has the entry found last at its head.
 */
struct ibnd_fabric {
  /**
   * The node at which the scan started.
   */
  struct ibnd_node *from_node;
  /**
   * The port by which the scan entered it.
   */
  int from_portnum;
  /**
   * Every node, linked by `next`.
   */
  struct ibnd_node *nodes;
  /**
   * Every chassis, linked by `next`.
   */
  struct ibnd_chassis *chassis;
  /**
   * The hops in the longest route that was probed.
   */
  unsigned int maxhops_discovered;
  /**
   * The packets that the scan sent, resends included.
   */
  unsigned int total_mads_used;
  /**
   * The nodes by GUID, linked by `htnext`.
   */
  struct ibnd_node *nodestbl[HTSZ];
  /**
   * The ports by GUID, linked by `htnext`.
   */
  struct ibnd_port *portstbl[HTSZ];
  /**
   * The switches, linked by `type_next`.
   */
  struct ibnd_node *switches;
  /**
   * The channel adapters, linked by `type_next`.
   */
  struct ibnd_node *ch_adapters;
  /**
   * The routers, linked by `type_next`.
   */
  struct ibnd_node *routers;
};

typedef struct ibnd_fabric ibnd_fabric_t;

/**
 * How to scan. Zero is the default for every field.
 */
struct ibnd_config {
  /**
   * A hard cap on packets outstanding, up to 128. Default: IBND_MAX_SMPS, else 8 in flight.
   */
  unsigned int max_smps;
  /**
   * Print a line on stdout for each NodeInfo answer.
   */
  unsigned int show_progress;
  /**
   * Take only the nodes within this many hops of the start.
   */
  unsigned int max_hops;
  /**
   * Print a line on stdout for each packet.
   */
  unsigned int debug;
  /**
   * How long the last attempt waits. Default: 1000.
   */
  unsigned int timeout_ms;
  /**
   * How often a request is sent again on one route. Default: 3.
   */
  unsigned int retries;
  /**
   * IBND_CONFIG_MLX_EPI, or 0.
   */
  uint32_t flags;
  /**
   * The M_Key for every request.
   */
  uint64_t mkey;
  /**
   * Reserved.
   */
  uint8_t pad[44];
};

typedef struct ibnd_config ibnd_config_t;

typedef struct ibnd_node ibnd_node_t;

/**
 * Called for each node. It may write to the node, and may throw a C++ exception.
 */
typedef void (*ibnd_iter_node_func_t)(ibnd_node_t *node, void *user_data);

typedef struct ibnd_port ibnd_port_t;

/**
 * Called for each port. It may write to the port, and may throw a C++ exception.
 */
typedef void (*ibnd_iter_port_func_t)(ibnd_port_t *port, void *user_data);

typedef struct ibnd_chassis ibnd_chassis_t;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Scans the subnet of port `ca_port` of device `ca_name`, starting at `from`.
 * NULL or 0 is the default for each argument.
 *
 * Returns NULL and sets `errno` on failure, and leaves it 0 otherwise. A fabric may be partial:
 * see `ibnd_fabric_completeness`.
 */
ibnd_fabric_t *ibnd_discover_fabric(char *ca_name,
                                    int ca_port,
                                    ib_portid_t *from,
                                    ibnd_config_t *config);

/**
 * Frees a fabric and all that it holds.
 */
void ibnd_destroy_fabric(ibnd_fabric_t *fabric);

/**
 * Loads a cache file, which may be a pipe. `flags` is ignored.
 *
 * Returns NULL and sets `errno` on failure, and leaves it 0 otherwise.
 */
ibnd_fabric_t *ibnd_load_fabric(const char *file, unsigned int flags);

/**
 * Saves a fabric, with any changes made to its structs. The name holds the old file or all of the new.
 *
 * Returns 0 and leaves `errno` 0, or returns -1 and sets it.
 */
int ibnd_cache_fabric(ibnd_fabric_t *fabric,
                      const char *file,
                      unsigned int flags);

/**
 * The node with this GUID, or NULL. A GUID that the caller wrote may not be found.
 */
ibnd_node_t *ibnd_find_node_guid(ibnd_fabric_t *fabric, uint64_t guid);

/**
 * The node that a route such as "0,1,7" leads to from `from_node`, or NULL.
 */
ibnd_node_t *ibnd_find_node_dr(ibnd_fabric_t *fabric, char *dr_str);

/**
 * Calls `func` for each node, in list order.
 */
void ibnd_iter_nodes(ibnd_fabric_t *fabric, ibnd_iter_node_func_t func, void *user_data);

/**
 * Calls `func` for each node of one type: IB_NODE_CA, IB_NODE_SWITCH or IB_NODE_ROUTER.
 */
void ibnd_iter_nodes_type(ibnd_fabric_t *fabric,
                          ibnd_iter_node_func_t func,
                          int node_type,
                          void *user_data);

/**
 * The port with this GUID, or NULL. For a switch's it is the highest port.
 */
ibnd_port_t *ibnd_find_port_guid(ibnd_fabric_t *fabric, uint64_t guid);

/**
 * The port at which a route such as "0,1,7" arrives from `from_node`, or NULL.
 */
ibnd_port_t *ibnd_find_port_dr(ibnd_fabric_t *fabric, char *dr_str);

/**
 * The port that owned this LID when the fabric was built, or NULL.
 */
ibnd_port_t *ibnd_find_port_lid(ibnd_fabric_t *fabric, uint16_t lid);

/**
 * Calls `func` for each port, bucket by bucket.
 */
void ibnd_iter_ports(ibnd_fabric_t *fabric, ibnd_iter_port_func_t func, void *user_data);

/**
 * The GUID of the first chassis with this number, or 0.
 */
uint64_t ibnd_get_chassis_guid(ibnd_fabric_t *fabric, unsigned char chassisnum);

/**
 * The model of the Voltaire or Mellanox director that holds `node`, or NULL.
 */
const char *ibnd_get_chassis_type(ibnd_node_t *node);

/**
 * Writes a board's place, such as "Line 3 Chip 1", as `snprintf` would. Returns `str`, or NULL if it has none.
 */
char *ibnd_get_chassis_slot_str(ibnd_node_t *node,
                                char *str,
                                size_t size);

/**
 * 1 if the GUID is Xsigo's, else 0.
 */
int ibnd_is_xsigo_guid(uint64_t guid);

/**
 * 1 if the GUID is a Xsigo target adapter's, else 0.
 */
int ibnd_is_xsigo_tca(uint64_t guid);

/**
 * 1 if the GUID is a Xsigo host adapter's, else 0.
 */
int ibnd_is_xsigo_hca(uint64_t guid);

/**
 * Joins a LinkSpeedExt field of the PortInfo `info` with its LinkSpeedExt2 field, which gives bit 5 and up.
 * `cap_info` is the PortInfo with the capabilities: port 0's on a switch.
 */
int ibnd_get_agg_linkspeedext_field(void *cap_info,
                                    void *info,
                                    enum MAD_FIELDS efield,
                                    enum MAD_FIELDS e2field);

/**
 * The extended speed in use: 1 FDR, 2 EDR, 4 HDR, 8 NDR, 32 XDR, or 0.
 */
int ibnd_get_agg_linkspeedext(void *cap_info, void *info);

/**
 * The mask of enabled extended speeds.
 */
int ibnd_get_agg_linkspeedexten(void *cap_info, void *info);

/**
 * The mask of supported extended speeds.
 */
int ibnd_get_agg_linkspeedextsup(void *cap_info, void *info);

/**
 * Writes the names of a mask's speeds, joined by " or ", as `snprintf` would. Returns `buf`.
 */
char *ibnd_dump_agg_linkspeedext_bits(char *buf, int bufsz, int speed);

/**
 * Writes the name of one speed, as `snprintf` would. Returns `buf`.
 */
char *ibnd_dump_agg_linkspeedext(char *buf, int bufsz, int speed);

/**
 * `ibnd_dump_agg_linkspeedext_bits`, for a mask of enabled speeds.
 */
char *ibnd_dump_agg_linkspeedexten(char *buf, int bufsz, int speed);

/**
 * `ibnd_dump_agg_linkspeedext_bits`, for a mask of supported speeds.
 */
char *ibnd_dump_agg_linkspeedextsup(char *buf, int bufsz, int speed);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* _IBNETDISC_H_ */
