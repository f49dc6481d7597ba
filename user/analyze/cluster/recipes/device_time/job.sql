-- title: Device time by rank and step
-- position: 3a
-- gathers: rank_device_step
-- tables: ClusterStepTraceTime cluster_step_trace_time HostInfo RankDeviceMap
-- empty: it needs a trace with a device's kernels
SELECT rank, step, compute_ns, communication_ns, overlapped_ns, exposed_ns, free_ns, copy_ns, preparing_ns
FROM rank_device_step ORDER BY rank, step;
