// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An InfiniBand adapter of one port that carries MADs only. Its cable is /dev/soft_adapter.
 *
 * A program first writes a `struct identity`, which plugs the adapter in. It then reads requests and
 * writes answers, a `struct frame` at a time. A send completes when it has been read, so a program
 * that stops reading stalls the send queue. Closing the file removes the adapter.
 *
 * It is for the test's guest only.
 */

#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/version.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define PORT 1
#define ATTR_EXTENDED_PORT_INFO cpu_to_be16(0xff90)

/* What the adapter's own agent answers. A request with no hops never reaches the cable. */
struct identity {
	u8 node_description[IB_SMP_DATA_SIZE];
	union {
		struct ib_node_info node_info;
		u8 node_info_bytes[IB_SMP_DATA_SIZE];
	};
	struct ib_port_info port_info;
	u8 extended_port_info[IB_SMP_DATA_SIZE];
} __packed;
static_assert(sizeof(struct identity) == 4 * IB_SMP_DATA_SIZE);

/* A MAD, and the address of the far end. */
struct frame {
	__be32 qp;
	__be32 qkey;
	__be16 lid;
	__be16 sl;
	u8 mad[sizeof(struct ib_mad)];
};

/* A send or a receive buffer. It waits in a queue pair, and then in a completion queue. */
struct work {
	struct list_head list;
	struct ib_wc wc;
	union {
		struct frame frame;
		void *buffer;
	};
};

struct soft_pd {
	struct ib_pd ib;
};

struct soft_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;
};

struct soft_cq {
	struct ib_cq ib;
	struct list_head completions;
	bool is_armed;
};

struct soft_qp {
	struct ib_qp ib;
	struct list_head buffers;
	u32 qkey;
};

struct soft_device {
	struct ib_device ib;
};

/* There is one adapter at most, and `lock` guards all its queues and counts. */
static DEFINE_SPINLOCK(lock);
static DECLARE_WAIT_QUEUE_HEAD(reader);
static LIST_HEAD(sends);
static struct soft_qp *queue_pairs[2];
static struct identity identity;
static bool is_cabled;

static DEFINE_MUTEX(plugging);
static struct soft_device *adapter;
static atomic_t is_open;

/* ib_umad makes an address handle for each request, and keeps it for as long as the kernel holds the request. */
static unsigned int held, most_held, sent;
module_param(held, uint, 0444);
MODULE_PARM_DESC(held, "Requests that the kernel holds now");
module_param(most_held, uint, 0644);
MODULE_PARM_DESC(most_held, "The most that it has held at once");
module_param(sent, uint, 0644);
MODULE_PARM_DESC(sent, "Requests that have left by the cable");

static int query_device(struct ib_device *device, struct ib_device_attr *attr, struct ib_udata *udata)
{
	attr->sys_image_guid = identity.node_info.sys_guid;
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
	attr->max_pkeys = 1;
	return 0;
}

static int query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	attr->state = IB_PORT_ACTIVE;
	attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	attr->lid = be16_to_cpu(identity.port_info.lid);
	attr->port_cap_flags = be32_to_cpu(identity.port_info.cap_mask);
	attr->max_mtu = attr->active_mtu = IB_MTU_4096;
	attr->active_width = IB_WIDTH_4X;
	attr->active_speed = IB_SPEED_HDR;
	attr->gid_tbl_len = 1;
	attr->pkey_tbl_len = 1;
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 port, struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	immutable->gid_tbl_len = 1;
	immutable->pkey_tbl_len = 1;
	return 0;
}

static int query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = identity.port_info.gid_prefix;
	gid->global.interface_id = identity.node_info.port_guid;
	return 0;
}

static int query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static const void *own_attribute(__be16 id)
{
	switch (id) {
	case IB_SMP_ATTR_NODE_DESC:
		return identity.node_description;
	case IB_SMP_ATTR_NODE_INFO:
		return identity.node_info_bytes;
	case IB_SMP_ATTR_PORT_INFO:
		return &identity.port_info;
	case ATTR_EXTENDED_PORT_INFO:
		return identity.extended_port_info;
	default:
		return NULL;
	}
}

static int process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc, const struct ib_grh *grh,
		       const struct ib_mad *in, struct ib_mad *out, size_t *out_size, u16 *pkey_index)
{
	const void *attribute = own_attribute(in->mad_hdr.attr_id);
	struct ib_smp *answer = (struct ib_smp *)out;

	/* Incoming answers and the core's performance queries pass through here too. */
	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE || in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;
	*out = *in;
	answer->method = IB_MGMT_METHOD_GET_RESP;
	answer->status = IB_SMP_DIRECTION;
	if (attribute)
		memcpy(answer->data, attribute, IB_SMP_DATA_SIZE);
	else
		answer->status |= cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static int accept_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static void count_held(struct soft_ah *ah, int change)
{
	unsigned long flags;

	/* The core keeps a handle of its own for the subnet manager, whose LID is 0 here. */
	if (rdma_ah_get_dlid(&ah->attr) == 0)
		return;
	spin_lock_irqsave(&lock, flags);
	held += change;
	most_held = max(most_held, held);
	spin_unlock_irqrestore(&lock, flags);
}

static int create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct soft_ah *ah = container_of(ib, struct soft_ah, ib);

	ah->attr = *init->ah_attr;
	count_held(ah, 1);
	return 0;
}

/* The core matches a LID-routed answer to its request by this. */
static int query_ah(struct ib_ah *ib, struct rdma_ah_attr *attr)
{
	*attr = container_of(ib, struct soft_ah, ib)->attr;
	return 0;
}

static int destroy_ah(struct ib_ah *ib, u32 flags)
{
	count_held(container_of(ib, struct soft_ah, ib), -1);
	return 0;
}

static void free_all(struct list_head *queue)
{
	struct work *work, *next;

	list_for_each_entry_safe(work, next, queue, list)
		kfree(work);
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
static int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct uverbs_attr_bundle *bundle)
#else
static int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
#endif
{
	INIT_LIST_HEAD(&container_of(ib, struct soft_cq, ib)->completions);
	ib->cqe = attr->cqe;
	return 0;
}

static int destroy_cq(struct ib_cq *ib, struct ib_udata *udata)
{
	free_all(&container_of(ib, struct soft_cq, ib)->completions);
	return 0;
}

static int poll_cq(struct ib_cq *ib, int most, struct ib_wc *wc)
{
	struct soft_cq *cq = container_of(ib, struct soft_cq, ib);
	unsigned long flags;
	int count;

	spin_lock_irqsave(&lock, flags);
	for (count = 0; count < most && !list_empty(&cq->completions); count++) {
		struct work *work = list_first_entry(&cq->completions, struct work, list);

		wc[count] = work->wc;
		list_del(&work->list);
		kfree(work);
	}
	spin_unlock_irqrestore(&lock, flags);
	return count;
}

static int req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags notify)
{
	struct soft_cq *cq = container_of(ib, struct soft_cq, ib);
	unsigned long flags;
	bool has_missed;

	spin_lock_irqsave(&lock, flags);
	cq->is_armed = true;
	has_missed = (notify & IB_CQ_REPORT_MISSED_EVENTS) && !list_empty(&cq->completions);
	spin_unlock_irqrestore(&lock, flags);
	return has_missed;
}

static void finish(struct work *work, struct ib_cq *ib)
{
	struct soft_cq *cq = container_of(ib, struct soft_cq, ib);

	lockdep_assert_held(&lock);
	list_move_tail(&work->list, &cq->completions);
	if (cq->is_armed) {
		cq->is_armed = false;
		ib->comp_handler(ib, ib->cq_context);
	}
}

static int create_qp(struct ib_qp *ib, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct soft_qp *qp = container_of(ib, struct soft_qp, ib);

	if (attr->qp_type != IB_QPT_SMI && attr->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;
	ib->qp_num = attr->qp_type == IB_QPT_GSI;
	INIT_LIST_HEAD(&qp->buffers);
	queue_pairs[ib->qp_num] = qp;
	return 0;
}

static int modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	if (mask & IB_QP_QKEY)
		container_of(ib, struct soft_qp, ib)->qkey = attr->qkey;
	return 0;
}

static int destroy_qp(struct ib_qp *ib, struct ib_udata *udata)
{
	free_all(&container_of(ib, struct soft_qp, ib)->buffers);
	return 0;
}

static struct work *new_work(struct ib_qp *qp, struct ib_cqe *cqe, enum ib_wc_opcode opcode)
{
	struct work *work = kzalloc(sizeof(*work), GFP_ATOMIC);

	if (work)
		work->wc = (struct ib_wc){ .wr_cqe = cqe, .opcode = opcode, .qp = qp, .port_num = PORT };
	return work;
}

/* With no DMA device, an address is a kernel pointer. */
static void *memory_of(const struct ib_sge *piece)
{
	return (void *)(uintptr_t)piece->addr;
}

static void fill_frame(struct frame *frame, const struct soft_qp *qp, const struct ib_ud_wr *send)
{
	const struct rdma_ah_attr *far = &container_of(send->ah, struct soft_ah, ib)->attr;
	size_t filled = 0;

	frame->qp = cpu_to_be32(send->remote_qpn);
	frame->qkey = cpu_to_be32(send->remote_qkey & IB_QP_SET_QKEY ? qp->qkey : send->remote_qkey);
	frame->lid = cpu_to_be16(rdma_ah_get_dlid(far));
	frame->sl = cpu_to_be16(rdma_ah_get_sl(far));
	for (int i = 0; i < send->wr.num_sge; i++) {
		size_t length = min_t(size_t, send->wr.sg_list[i].length, sizeof(frame->mad) - filled);

		memcpy(frame->mad + filled, memory_of(&send->wr.sg_list[i]), length);
		filled += length;
	}
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	for (; wr; wr = wr->next) {
		struct work *work = new_work(qp, wr->wr_cqe, IB_WC_SEND);
		unsigned long flags;

		if (!work) {
			*bad = wr;
			return -ENOMEM;
		}
		fill_frame(&work->frame, container_of(qp, struct soft_qp, ib), ud_wr(wr));
		spin_lock_irqsave(&lock, flags);
		list_add_tail(&work->list, &sends);
		if (!is_cabled)
			finish(work, qp->send_cq);
		spin_unlock_irqrestore(&lock, flags);
	}
	wake_up(&reader);
	return 0;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	for (; wr; wr = wr->next) {
		struct work *work = new_work(qp, wr->wr_cqe, IB_WC_RECV);
		unsigned long flags;

		if (!work) {
			*bad = wr;
			return -ENOMEM;
		}
		work->buffer = memory_of(wr->sg_list);
		spin_lock_irqsave(&lock, flags);
		list_add_tail(&work->list, &container_of(qp, struct soft_qp, ib)->buffers);
		spin_unlock_irqrestore(&lock, flags);
	}
	return 0;
}

/* Stands for the memory verbs, which the core insists on, never calls here, and changes between versions. */
static void never_called(void)
{
	BUG();
}

static const struct ib_device_ops verbs = {
	.owner = THIS_MODULE,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.process_mad = process_mad,
	.alloc_pd = accept_pd,
	.dealloc_pd = accept_pd,
	.create_ah = create_ah,
	.create_user_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.create_qp = create_qp,
	.modify_qp = modify_qp,
	.destroy_qp = destroy_qp,
	.post_send = post_send,
	.post_recv = post_recv,
	.get_dma_mr = (void *)never_called,
	.reg_user_mr = (void *)never_called,
	.dereg_mr = (void *)never_called,
	INIT_RDMA_OBJ_SIZE(ib_pd, soft_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_ah, soft_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, soft_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, soft_qp, ib),
};

static int plug_in(const char __user *from)
{
	struct soft_device *device;
	int error;

	if (adapter)
		return -EBUSY;
	if (copy_from_user(&identity, from, sizeof(identity)))
		return -EFAULT;
	device = ib_alloc_device(soft_device, ib);
	if (!device)
		return -ENOMEM;
	device->ib.node_type = RDMA_NODE_IB_CA;
	device->ib.node_guid = identity.node_info.node_guid;
	device->ib.phys_port_cnt = 1;
	device->ib.num_comp_vectors = 1;
	memcpy(device->ib.node_desc, identity.node_description, sizeof(device->ib.node_desc));
	ib_set_device_ops(&device->ib, &verbs);
	error = ib_register_device(&device->ib, "soft%d", NULL);
	if (error) {
		ib_dealloc_device(&device->ib);
		return error;
	}
	adapter = device;
	spin_lock_irq(&lock);
	is_cabled = true;
	spin_unlock_irq(&lock);
	return 0;
}

/* Takes the oldest send off the queue. Returns false if there is none. */
static bool take_send(struct frame *frame)
{
	struct work *work;

	spin_lock_irq(&lock);
	work = list_first_entry_or_null(&sends, struct work, list);
	if (work) {
		*frame = work->frame;
		sent += is_cabled;
		finish(work, work->wc.qp->send_cq);
	}
	spin_unlock_irq(&lock);
	return work;
}

/* As on a real port, an answer is lost if no buffer waits for it. */
static int deliver(const char __user *from)
{
	struct frame frame;
	struct work *work = NULL;

	if (copy_from_user(&frame, from, sizeof(frame)))
		return -EFAULT;
	spin_lock_irq(&lock);
	if (is_cabled)
		work = list_first_entry_or_null(&queue_pairs[frame.qp != 0]->buffers, struct work, list);
	if (work) {
		memcpy(work->buffer + sizeof(struct ib_grh), frame.mad, sizeof(frame.mad));
		work->wc.byte_len = sizeof(struct ib_grh) + sizeof(frame.mad);
		work->wc.src_qp = be32_to_cpu(frame.qp);
		work->wc.slid = be16_to_cpu(frame.lid);
		work->wc.sl = be16_to_cpu(frame.sl);
		finish(work, work->wc.qp->recv_cq);
	}
	spin_unlock_irq(&lock);
	return 0;
}

static int cable_open(struct inode *inode, struct file *file)
{
	return atomic_xchg(&is_open, true) ? -EBUSY : stream_open(inode, file);
}

static ssize_t cable_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct frame frame;

	if (size != sizeof(frame))
		return -EINVAL;
	if (wait_event_interruptible(reader, take_send(&frame)))
		return -ERESTARTSYS;
	return copy_to_user(to, &frame, size) ? -EFAULT : size;
}

static ssize_t cable_write(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	int error = -EINVAL;

	if (size == sizeof(struct frame)) {
		error = deliver(from);
	} else if (size == sizeof(identity)) {
		mutex_lock(&plugging);
		error = plug_in(from);
		mutex_unlock(&plugging);
	}
	return error ? error : (ssize_t)size;
}

static int cable_release(struct inode *inode, struct file *file)
{
	struct frame lost;

	spin_lock_irq(&lock);
	is_cabled = false;
	spin_unlock_irq(&lock);
	/* The core waits for every send before it lets the adapter go. */
	while (take_send(&lost))
		;
	if (adapter) {
		ib_unregister_device(&adapter->ib);
		ib_dealloc_device(&adapter->ib);
		adapter = NULL;
	}
	atomic_set(&is_open, false);
	return 0;
}

static const struct file_operations cable_operations = {
	.owner = THIS_MODULE,
	.open = cable_open,
	.read = cable_read,
	.write = cable_write,
	.release = cable_release,
};

static struct miscdevice cable = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &cable_operations,
};
module_misc_device(cable);

MODULE_DESCRIPTION("A software InfiniBand adapter that hands its MADs to a program");
MODULE_LICENSE("Dual MIT/GPL");
