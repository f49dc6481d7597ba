-- title: Spinning
-- group: schedule
-- needs: extent sites spinning
-- advice: Spinning pays only for waits of microseconds, with a CPU for every thread. Shorten what is
--   waited for, or sleep instead: a mutex or condition variable, OMP_WAIT_POLICY=passive,
--   KMP_BLOCKTIME=0.
-- param: min_pct = 15  Share of the CPU time
-- param: min_ms = 40  The same, in milliseconds
-- The place to change is the program's own call of the library that spins.
CREATE TEMP TABLE spin AS
SELECT iif(leaf GLOB '*+0x*', leaf_module, leaf) AS leaf, f.function, f.file, f.line,
	sum(total_ns) AS total_ns, max(total_ns)
FROM spent JOIN site USING (stack_id) JOIN stack s ON s.id = stack_id
LEFT JOIN frame f ON f.id = (
	SELECT j.value FROM json_each(s.frames) j CROSS JOIN frame c ON c.id = j.value
	WHERE j.key >= (SELECT key FROM json_each(s.frames) WHERE value = s.caller_id)
		AND NOT c.inlined AND c.module NOT IN spinning_library
)
WHERE state = 'running' AND stack_id IN spinning_stack
GROUP BY coalesce(f.function, leaf_module), f.line;

SELECT sum(total_ns) AS cost_ns,
	format('Threads spun for about %s, %s of their CPU time, instead of working.',
		duration_text(sum(total_ns)), percent_text(100.0 * sum(total_ns) / running_ns)) AS summary
FROM spin, extent HAVING cost_ns >= max(:min_pct / 100.0 * running_ns, :min_ms * 1e6);

SELECT format('About %s in %s', duration_text(total_ns), short_name(leaf)) AS evidence,
	total_ns AS cost_ns, function, file, line
FROM spin ORDER BY total_ns DESC LIMIT 3;

SELECT format('Threads also queued %s for a CPU, and those that spin may be waiting for them',
	duration_text(active_ns - running_ns)) AS evidence
FROM extent WHERE 2 * (active_ns - running_ns) >= (SELECT sum(total_ns) FROM spin);
