-- title: Communication that computing does not hide
-- position: 9g
-- needs: device_tasks
-- tables: ComputationalOperatorMaskingLinearity
-- empty: it needs a trace with steps, and collectives on a device
-- param: parallel_types = 'dp,edp;edp;dp;ep;pp;mp;tp'  Sets of kinds of group, between semicolons
-- As in msprof-analyze, a task counts whole in every step of the host that it overlaps.
CREATE TEMP TABLE parallel_type AS
SELECT key + 1 AS position, value AS kinds FROM json_each(
	'[' || replace(json_quote(replace(:parallel_types, ' ', '')), ';', '","') || ']')
UNION ALL SELECT 0, 'all';

CREATE TEMP TABLE task AS
SELECT number, role, t.start_ns, t.end_ns, kind
FROM (SELECT 1 FROM device_task WHERE role = 'collective' LIMIT 1) CROSS JOIN device_task t
CROSS JOIN host_step s ON s.start_ns < t.end_ns AND s.end_ns > t.start_ns AND s.start_ns >= coalesce(
	(SELECT max(start_ns) FROM host_step WHERE start_ns <= t.start_ns), -(1 << 62))
LEFT JOIN ascend_task a USING (link) LEFT JOIN ascend_group g ON g.name = a.group_name
WHERE role != 'copy';

CREATE TEMP TABLE member AS
SELECT position, kinds, kind FROM parallel_type, (SELECT DISTINCT kind FROM task WHERE role = 'collective')
WHERE position = 0 OR instr(',' || kinds || ',', ',' || kind || ',');

WITH reach AS (
	SELECT position, kinds, number, role, start_ns, end_ns,
		max(end_ns) FILTER (WHERE role = 'kernel') OVER earlier AS kernels_ns,
		max(end_ns) FILTER (WHERE role = 'collective') OVER earlier AS collectives_ns,
		max(end_ns) OVER earlier AS any_ns
	FROM (SELECT DISTINCT position, kinds FROM member) p, task t
	WHERE role = 'kernel' OR EXISTS (SELECT 1 FROM member m WHERE m.position = p.position AND m.kind IS t.kind)
	WINDOW earlier AS (
		PARTITION BY position, number ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
	)
), summed AS (
	SELECT position, kinds, number,
		sum(iif(role = 'collective', max(0, end_ns - max(start_ns, coalesce(collectives_ns, start_ns))), 0))
			AS communication_ns,
		sum(max(0, end_ns - max(start_ns, coalesce(any_ns, start_ns)))
			- iif(role = 'kernel', max(0, end_ns - max(start_ns, coalesce(kernels_ns, start_ns))), 0))
			AS exposed_ns
	FROM reach GROUP BY position, number
)
SELECT rank, position, number AS step, replace(kinds, ',', '+') AS parallel_type, start_ns, end_ns,
	communication_ns, exposed_ns
FROM trace_rank, summed JOIN host_step USING (number);
