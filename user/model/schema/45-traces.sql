-- The processes that came from an imported trace. `label` is such as "CPU", "GPU 0" or "NPU".
CREATE TABLE trace_process (process_id INTEGER PRIMARY KEY, label TEXT);

-- The ends of a trace's arrows: from an operator to its backward pass ('fwdbwd'), or to its kernels
-- ('async_npu'). Narrowing leaves this table and those below whole, since a device works behind
-- its host. So their columns have other names than `thread_id` and `time_ns`.
CREATE TABLE trace_flow (category TEXT, id TEXT, is_end INTEGER, track_id INTEGER, at_ns INTEGER);

-- More of a task on an Ascend device, whose mark has the same link. That mark's category is
-- npu_kernel, npu_collective, npu_copy, or NULL for one that only waits or signals.
CREATE TABLE ascend_task (
	link INTEGER PRIMARY KEY,
	task_type TEXT,
	type TEXT, -- of the operator, such as MatMul or hcom_allReduce_
	core TEXT,
	shapes TEXT,
	state TEXT, -- 'static' or 'dynamic' shapes
	-- Of a collective. The group's name is a hash of its id.
	group_name TEXT,
	group_id TEXT,
	data_type TEXT,
	count INTEGER,
	from_mstx INTEGER,
	-- The operator that launched it, and the end of CANN's call.
	host_id INTEGER,
	launch_ns INTEGER,
	launch_end_ns INTEGER,
	call_end_ns INTEGER
);

-- profiler_metadata.json, or META_DATA. The values that we read are JSON.
CREATE TABLE ascend_metadata (name TEXT PRIMARY KEY, value TEXT);

-- `kind` is such as 'dp' or 'tp'. `ranks` is a JSON array.
CREATE TABLE ascend_group (name TEXT PRIMARY KEY, id TEXT, kind TEXT, ranks TEXT);

-- HCCL's own analysis, in its units: ms, MB and GB/s, and us for `timestamp`.
CREATE TABLE hccl_time (
	step TEXT, type TEXT, name TEXT, group_name TEXT, timestamp REAL, elapsed REAL, transit REAL,
	wait REAL, synchronization REAL, idle REAL
);

-- A row for each size of packet, in which the first figures repeat.
CREATE TABLE hccl_bandwidth (
	step TEXT, type TEXT, name TEXT, group_name TEXT, transport TEXT, size REAL, transit REAL,
	bandwidth REAL, large_packet_ratio REAL, packet_size REAL, count INTEGER, duration REAL
);

-- `source` and `destination` count within the group.
CREATE TABLE hccl_link (
	step TEXT, type TEXT, name TEXT, group_name TEXT, source INTEGER, destination INTEGER,
	transport TEXT, size REAL, transit REAL, op_name TEXT
);
