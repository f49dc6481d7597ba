-- Milliseconds. Only the totals have ratios.
SELECT step, rank AS rank_id, name AS hccl_op_name, group_name, timestamp AS start_timestamp,
	elapsed AS elapsed_time, transit AS transit_time, wait AS wait_time,
	synchronization AS synchronization_time, idle AS idle_time, 0.0 AS synchronization_time_ratio,
	0.0 AS wait_time_ratio
FROM rank_hccl_time ORDER BY rank, rowid;

SELECT step, rank, 'Total Op Info', group_name, 0.0, total(elapsed), total(transit), total(wait),
	total(synchronization), total(idle),
	coalesce(round(total(synchronization) / total(transit + synchronization), 4), 0.0),
	coalesce(round(total(wait) / total(transit + wait), 4), 0.0)
FROM rank_hccl_time GROUP BY step, rank, group_name;
