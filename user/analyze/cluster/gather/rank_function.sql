-- needs: communication trace_ranges
-- Where each rank's time went, by name. `kind` is `function`, `wait`, `collective`, or the role of
-- a trace's range.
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
GROUP BY rank, name
UNION ALL
SELECT rank, role, name, sum(duration_ns), count(*), max(duration_ns), NULL, NULL
FROM trace_range JOIN rank_thread USING (thread_id) WHERE role NOT IN ('overview', 'step')
GROUP BY rank, role, name;
