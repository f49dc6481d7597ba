-- MB, milliseconds and GB/s. A link to a rank that is not known is only in the recipe's own table.
CREATE TEMP TABLE link AS
SELECT step, name AS hccl_op_name, l.group_name, s.rank AS src_rank, d.rank AS dst_rank,
	transport AS transport_type, op_name, total(size) AS transit_size, total(transit) AS transit_time
FROM rank_hccl_link l JOIN group_member s ON s.group_name = l.group_name AND s.place = source
JOIN group_member d ON d.group_name = l.group_name AND d.place = destination
GROUP BY step, l.type, name, l.group_name, source, destination ORDER BY min(l.rank), min(l.rowid);

SELECT *, coalesce(transit_size / transit_time, 0.0) AS bandwidth FROM link;

SELECT step, 'Total Op Info', group_name, src_rank, dst_rank, transport_type, op_name,
	total(transit_size), total(transit_time), coalesce(total(transit_size) / total(transit_time), 0.0)
FROM link WHERE hccl_op_name GLOB '*total*' GROUP BY group_name, step, src_rank, dst_rank;
