-- title: Links between ranks, slowest first
-- position: 9b
-- gathers: rank_device_step rank_collective rank_group rank_hccl_time rank_hccl_link
-- tables: ClusterStepTraceTime cluster_step_trace_time HostInfo RankDeviceMap CommunicationGroupMapping
--   group_member ClusterCommunicationMatrix
-- empty: it needs an Ascend profile of Level1 or above, with collectives
SELECT step, l.group_name, s.rank AS src_rank, d.rank AS dst_rank, source AS src_place,
	destination AS dst_place, transport, CAST(round(1e6 * total(size)) AS INTEGER) AS moved_bytes,
	CAST(round(1e6 * total(transit)) AS INTEGER) AS transit_ns,
	round(total(size) / total(transit), 4) AS gb_per_s
FROM rank_hccl_link l LEFT JOIN group_member s ON s.group_name = l.group_name AND s.place = source
LEFT JOIN group_member d ON d.group_name = l.group_name AND d.place = destination
WHERE name GLOB '*total*' GROUP BY step, l.group_name, source, destination
ORDER BY gb_per_s NULLS LAST;
