-- MB, milliseconds and GB/s.
SELECT step, rank AS rank_id, name AS hccl_op_name, group_name, transport AS band_type,
	size AS transit_size, transit AS transit_time, bandwidth, large_packet_ratio,
	packet_size AS package_size, count, duration AS total_duration
FROM rank_hccl_bandwidth ORDER BY rank, rowid;

WITH whole AS (
	SELECT step, rank, group_name, transport, total(size) AS all_size, total(transit) AS all_transit
	FROM (SELECT * FROM rank_hccl_bandwidth GROUP BY step, rank, group_name, transport, name)
	GROUP BY 1, 2, 3, 4
)
SELECT step, rank, 'Total Op Info', group_name, transport, all_size, all_transit,
	coalesce(round(all_size / all_transit, 4), 0.0), 0.0, packet_size, sum(count), total(duration)
FROM rank_hccl_bandwidth JOIN whole USING (step, rank, group_name, transport)
GROUP BY group_name, step, rank, transport, packet_size;
