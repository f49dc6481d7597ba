-- A group's ranks are those that the framework states, or else those that were seen in it.
WITH seen AS (
	SELECT DISTINCT iif(name LIKE '%send%' OR name LIKE '%receive%' OR name LIKE '%recv%', 'p2p',
		'collective') AS type, group_name, rank
	FROM (
		SELECT name, group_name, rank FROM rank_hccl_time
		UNION ALL
		SELECT name, group_name, rank FROM rank_collective
		WHERE is_ascend AND NOT EXISTS (SELECT 1 FROM rank_hccl_time)
	) ORDER BY 1, 2, 3
)
SELECT type, '(' || coalesce(nullif(trim(members, '[]'), ''), group_concat(seen.rank)) || ')' AS rank_set,
	group_name, coalesce(id, '') AS group_id, coalesce(kind, '') AS pg_name
FROM seen LEFT JOIN (SELECT * FROM rank_group GROUP BY name) ON name = group_name
GROUP BY type, group_name;
