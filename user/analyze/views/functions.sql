-- view: The functions that used the CPU, and the time spent below each
-- position: 30
-- unmeasured_by: proc
-- needs: functions
-- empty: No function was seen. The run was too short to sample, or had no stacks (-g).

-- A recursive function counts once in a stack.
CREATE TEMP TABLE function_total AS
WITH by_stack AS MATERIALIZED (
	SELECT stack_id, sum(total_ns * (state = 'running')) AS running_ns,
		sum(total_ns * (state NOT IN ('running', 'runnable'))) AS waiting_ns,
		sum(total_ns * is_idle) AS idle_ns, max(estimated) AS estimated
	FROM spent GROUP BY stack_id
)
SELECT function, module, sum(running_ns) AS running_ns, sum(waiting_ns) AS waiting_ns,
	sum(idle_ns) AS idle_ns, min(inlined) AS inlined, max(estimated) AS estimated
FROM (
	SELECT f.function, f.module, t.running_ns, t.waiting_ns, t.idle_ns, t.estimated, min(f.inlined) AS inlined
	FROM by_stack t CROSS JOIN stack_frames f USING (stack_id) WHERE NOT f.kernel
	GROUP BY t.stack_id, f.function, f.module
)
GROUP BY function, module;

CREATE INDEX temp.leaf_total_by_name ON function_total (function);

-- section: functions Running, by function
-- note: self includes inlined code and the kernel's work for it; total includes callees
-- rows: 30
SELECT s.self_pct AS share_pct, s.self_ns, s.kernel_ns,
	coalesce(t.running_ns, s.self_ns) AS total_ns,
	coalesce(s.function, '(not sampled)') AS function, s.module, s.under, s.estimated
FROM function_self s
LEFT JOIN function_total t ON t.function = s.function AND t.module IS s.module
ORDER BY s.self_ns DESC;

-- section: inclusive With their callees
-- rows: 20
SELECT running_ns, CASE WHEN (SELECT count(waiting_ns) FROM thread) THEN waiting_ns END AS waiting_ns,
	nullif(idle_ns, 0) AS idle_ns, function, module, CASE WHEN inlined THEN 'yes' END AS inlined, estimated
FROM function_total
WHERE function NOT IN (SELECT function FROM frame WHERE role = 'start')
ORDER BY running_ns DESC, function_total.waiting_ns - function_total.idle_ns DESC;

-- section: kernel In the kernel
-- rows: 10
SELECT sum(t.total_ns) AS self_ns, f.function, max(t.estimated) AS estimated
FROM spent t JOIN stack_site s USING (stack_id) JOIN frame f ON f.id = s.top_id
WHERE t.state = 'running' AND f.kernel
GROUP BY f.function ORDER BY self_ns DESC;

-- section: events Other events
-- rows: 20
SELECT s.event, 100.0 * sum(s.weight) / sum(sum(s.weight)) OVER (PARTITION BY s.event) AS share_pct,
	sum(s.weight) AS estimated_count, p.leaf AS function, p.leaf_module AS module
FROM (
	SELECT event, stack_id, sum(weight) AS weight FROM sample WHERE event != 'cpu-clock'
	GROUP BY event, stack_id
) s LEFT JOIN site p USING (stack_id)
GROUP BY s.event, p.leaf, p.leaf_module ORDER BY share_pct DESC;
