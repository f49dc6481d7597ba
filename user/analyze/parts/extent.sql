-- needs: trace_ranges
-- One row. `active_ns` is the time that threads ran or could have.
-- A trace's `elapsed_ns` leaves out the profiler's own start and end. `traced_ns` is the same for
-- a trace alone, which may cover little of the session that it is laid over.
CREATE TEMP TABLE extent AS
WITH span AS (
	SELECT coalesce(
			(SELECT min(start_ns) FROM thread WHERE running_ns IS NOT NULL),
			(SELECT min(start_ns) FROM trace_range WHERE role != 'overview'),
			(SELECT min(start_ns) FROM thread), 0) AS start_ns,
		coalesce(
			(SELECT max(end_ns) FROM thread WHERE running_ns IS NOT NULL),
			(SELECT max(end_ns) FROM trace_range WHERE role != 'overview'),
			(SELECT max(end_ns) FROM thread), 0) AS end_ns,
		(SELECT value + 0 FROM session WHERE key = 'span_ns') AS kept_ns
)
SELECT start_ns, end_ns,
	max(1, min(end_ns - start_ns, coalesce(kept_ns, 1 << 62))) AS elapsed_ns,
	max(1, min(coalesce(kept_ns, 1 << 62), (
		SELECT max(end_ns) - min(start_ns) FROM trace_range WHERE role != 'overview'
	))) AS traced_ns,
	(SELECT coalesce(sum(running_ns), 0) FROM thread) AS running_ns,
	(SELECT coalesce(sum(running_ns + runnable_ns), 0) FROM thread) AS active_ns
FROM span;
