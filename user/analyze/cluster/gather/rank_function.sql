-- needs: communication leads trace_ranges steps
-- Where each rank's time went, by name. `kind` is `function`, `wait`, `collective`, the role of a
-- trace's range, or `gap` for the time in a trace's steps that no range of that thread
-- covers, and no collective or kernel.
SELECT rank, 'function' AS kind, coalesce(function, '[unknown]') AS name, sum(total_ns) AS total_ns,
	NULL AS count, max(total_ns) AS max_ns, file, line
FROM rank_thread JOIN spent USING (thread_id) LEFT JOIN site USING (stack_id)
WHERE state = 'running' AND coalesce(stack_id, 0) NOT IN (SELECT stack_id FROM communication_stack)
GROUP BY rank, name
UNION ALL
SELECT rank, 'wait', state || ' in ' || coalesce(function, '[unknown]') AS name, sum(total_ns), NULL,
	max(total_ns), file, line
FROM rank_lead JOIN spent USING (thread_id) LEFT JOIN site USING (stack_id)
WHERE state NOT IN ('running', 'runnable')
	AND coalesce(stack_id, 0) NOT IN (SELECT stack_id FROM communication_stack)
GROUP BY rank, name
UNION ALL
SELECT rank, 'collective', coalesce(call, '[library]') AS name, sum(total_ns), NULL, NULL, NULL, NULL
FROM rank_lead JOIN spent USING (thread_id) JOIN communication_stack USING (stack_id)
WHERE state != 'runnable' GROUP BY rank, name
UNION ALL
SELECT rank, role, name, sum(duration_ns), count(*), max(duration_ns), NULL, NULL
FROM trace_range JOIN rank_thread USING (thread_id) WHERE role NOT IN ('overview', 'step')
GROUP BY rank, role, name;

WITH reach AS (
	SELECT thread_id, start_ns, end_ns, max(end_ns) OVER (
		PARTITION BY thread_id ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reached_ns
	FROM (
		SELECT thread_id, start_ns, end_ns FROM trace_range
		WHERE thread_id IN (SELECT thread_id FROM step) AND role NOT IN ('overview', 'step')
		UNION ALL
		SELECT thread_id, start_ns, end_ns FROM (SELECT DISTINCT thread_id FROM step), trace_cover
		WHERE class IN ('communication', 'device'))
), covered AS (
	SELECT thread_id, sum(max(0, end_ns - max(start_ns, coalesce(reached_ns, 0)))) AS covered_ns FROM reach GROUP BY 1
)
SELECT rank, 'gap', 'time outside any operator', sum(max(0, steps_ns - covered_ns)), NULL, NULL, NULL, NULL
FROM (SELECT thread_id, sum(end_ns - start_ns) AS steps_ns FROM step GROUP BY 1)
JOIN covered USING (thread_id) JOIN rank_thread USING (thread_id)
WHERE NOT EXISTS (SELECT 1 FROM thread WHERE running_ns IS NOT NULL) GROUP BY rank;
