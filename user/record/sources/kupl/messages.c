#include "record/sources/kupl/messages.h"

const char *const kupl_message_names[KUPL_MESSAGES] = {
	[KUPL_TASK_EXECUTE] = "task_execute",
	[KUPL_TASK_FINISH] = "task_finish",
	[KUPL_SCHED_ADD] = "sched_add_taskbase",
	[KUPL_SCHED_GET] = "sched_get_taskbase",
	[KUPL_SCHED_GOT_ONE] = "sched_get_taskbase_1",
	[KUPL_SCHED_GOT_NONE] = "sched_get_taskbase_0",
	[KUPL_LOOP_EXECUTE] = "parallel_for_execute",
	[KUPL_GRAPH_SUBMIT] = "kupl_graph_submit",
	[KUPL_QUEUE_SUBMIT] = "kupl_queue_submit",
	[KUPL_SGRAPH_ADD_NODE] = "kupl_sgraph_add_node",
	[KUPL_PARALLEL_FOR] = "kupl_parallel_for",
	[KUPL_PARALLEL_FOR_REDUCE] = "kupl_parallel_for_reduce",
	[KUPL_GRAPH_WAIT] = "kupl_graph_wait",
	[KUPL_QUEUE_WAIT] = "kupl_queue_wait",
	[KUPL_QUEUE_WAIT_ALL] = "kupl_queue_wait_all",
	[KUPL_EVENT_WAIT] = "kupl_event_wait",
	[KUPL_EGROUP_BARRIER] = "kupl_egroup_barrier",
	[KUPL_SHM_FENCE] = "kupl_shm_fence",
};
