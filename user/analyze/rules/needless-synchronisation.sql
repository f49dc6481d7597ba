-- title: Needless synchronisation
-- group: schedule
-- share: run
-- needs: run steps
-- advice: Each of these drains the device's queue, so host and device take turns. Keep item(),
--   cpu(), printing and tests on a tensor's value out of the loop, copy from pinned memory with
--   non_blocking=True, and unset CUDA_LAUNCH_BLOCKING and ASCEND_LAUNCH_BLOCKING.
-- param: min_pct = 5  Share of the trace that the host spends synchronising
-- param: min_per_step = 2  Synchronisations in a step; one at its end is usual
-- param: min_count = 5  Synchronisations in all
CREATE TEMP TABLE sync AS
SELECT thread_id, name, start_ns, end_ns, duration_ns FROM trace_range WHERE role = 'sync';

DELETE FROM sync WHERE NOT (
	SELECT count(*) >= max(:min_count, :min_per_step * (SELECT count(*) FROM step))
		AND 100.0 * sum(duration_ns) / (SELECT traced_ns FROM run) >= :min_pct
	FROM sync
);

SELECT sum(duration_ns) AS cost_ns,
	format('The host stopped for the device %s, for %s or %s of the trace.',
		plural(count(*), 'time'), duration_text(sum(duration_ns)),
		percent_text(100.0 * sum(duration_ns) / traced_ns)) AS summary
FROM sync, run HAVING count(*);

-- The cause is the operator that encloses the call and began last.
CREATE TEMP TABLE caller AS
SELECT r.rowid AS id, tid, r.name, r.start_ns, r.end_ns
FROM (SELECT 1 FROM sync LIMIT 1) CROSS JOIN trace_range r JOIN thread t ON t.id = r.thread_id
WHERE role = 'operator' AND duration_ns >= (SELECT min(duration_ns) FROM sync);
CREATE INDEX temp.caller_time ON caller (tid, start_ns);

WITH caused AS MATERIALIZED (
	SELECT s.*, (
		SELECT id FROM (
			SELECT id, end_ns FROM caller c WHERE c.tid = t.tid AND c.start_ns <= s.start_ns
			ORDER BY c.start_ns DESC LIMIT 50
		) WHERE end_ns >= s.end_ns
	) AS caller_id
	FROM sync s JOIN thread t ON t.id = s.thread_id
)
SELECT format('%s of %s%s took %s', plural(count(*), 'call'), c.name,
		coalesce(' from ' || r.name, ''), duration_text(sum(c.duration_ns))) AS evidence,
	sum(c.duration_ns) AS cost_ns, s.function, s.file, s.line
FROM caused c LEFT JOIN trace_range r ON r.rowid = c.caller_id
LEFT JOIN trace_site s ON s.id = c.caller_id
GROUP BY c.name, r.name, s.file, s.line ORDER BY cost_ns DESC LIMIT 5;
