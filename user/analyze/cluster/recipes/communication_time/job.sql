-- title: Transit and waiting in collectives
-- position: 9a
-- gathers: rank_device_step rank_collective rank_group rank_hccl_time rank_hccl_bandwidth
-- tables: ClusterStepTraceTime cluster_step_trace_time HostInfo RankDeviceMap CommunicationGroupMapping
--   ClusterCommunicationTime ClusterCommunicationBandwidth
-- empty: it needs an Ascend profile of Level1 or above, with collectives
SELECT rank, step, group_name, count(*) AS count, CAST(round(1e6 * total(elapsed)) AS INTEGER) AS elapsed_ns,
	CAST(round(1e6 * total(transit)) AS INTEGER) AS transit_ns,
	CAST(round(1e6 * total(wait)) AS INTEGER) AS wait_ns,
	CAST(round(1e6 * total(synchronization)) AS INTEGER) AS synchronization_ns,
	CAST(round(1e6 * total(idle)) AS INTEGER) AS idle_ns
FROM rank_hccl_time GROUP BY rank, step, group_name;
