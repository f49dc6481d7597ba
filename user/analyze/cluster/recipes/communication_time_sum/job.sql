-- title: Communication against computation
-- position: 4
-- gathers: rank_collective rank_group rank_hccl_time rank_hccl_bandwidth
-- tables: CommunicationGroupMapping ClusterCommunicationTime ClusterCommunicationBandwidth
SELECT rank, communication_ns, compute_ns,
	100.0 * communication_ns / nullif(elapsed_ns, 0) AS share_pct,
	name AS longest_function, total_ns AS longest_ns
FROM rank_time LEFT JOIN (
	SELECT rank, name, max(total_ns) AS total_ns FROM rank_function
	WHERE kind IN ('collective', 'communication') GROUP BY rank
) USING (rank) ORDER BY rank;
