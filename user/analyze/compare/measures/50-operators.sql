-- group: operator
-- needs: trace_ranges
-- param: by_shape = 0
SELECT 'operators' AS section, name || iif(:by_shape, coalesce(' ' || shape, ''), '') AS name,
	sum(duration_ns) AS total_ns, count(*) AS count,
	max(0, total(1.0 * duration_ns * duration_ns) - total(duration_ns) * avg(duration_ns)) AS variance
FROM trace_range WHERE role IN ('operator', 'loader') GROUP BY 2;
