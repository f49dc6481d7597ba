-- title: Against the baseline job
-- position: 3
-- baseline: required
-- gathers: rank_device_step rank_collective
-- tables: ClusterTimeSummary base_ClusterTimeSummary ClusterTimeCompareSummary
SELECT rank, b.elapsed_ns AS base_ns, n.elapsed_ns AS new_ns, n.elapsed_ns - b.elapsed_ns AS change_ns,
	n.compute_ns - b.compute_ns AS compute_change_ns,
	n.communication_ns - b.communication_ns AS communication_change_ns,
	n.runnable_ns - b.runnable_ns AS runnable_change_ns,
	n.blocked_ns - b.blocked_ns AS blocked_change_ns, n.idle_ns - b.idle_ns AS idle_change_ns,
	name AS most_changed_function
FROM (SELECT rank FROM rank_time UNION SELECT rank FROM base_rank_time)
LEFT JOIN rank_time n USING (rank) LEFT JOIN base_rank_time b USING (rank)
LEFT JOIN (
	SELECT rank, name, max(abs(change_ns)) FROM (
		SELECT rank, name, sum(ns) AS change_ns FROM (
			SELECT rank, kind, name, total_ns AS ns FROM rank_function
			UNION ALL
			SELECT rank, kind, name, -total_ns FROM base_rank_function
		) WHERE kind NOT IN ('collective', 'communication') GROUP BY rank, kind, name
	) WHERE change_ns GROUP BY rank
) USING (rank) ORDER BY rank;
