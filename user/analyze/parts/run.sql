-- needs: trace_ranges
-- The whole run in one row. It lasts as long as its threads do; a trace's leaves out the profiler's
-- own start and end. `traced_ns` is the same for a trace alone, which may cover little of the
-- session that it is laid over. `active_ns` is the time that threads ran or could have. The three
-- kinds of thread time are NULL if they were not measured. One sample stands for `sample_ns`.
-- `unqueued_ns` is about what the run would take on a machine of its own.
CREATE TEMP TABLE run AS
WITH recorded AS (SELECT min(start_ns) AS start_ns, max(end_ns) AS end_ns FROM thread WHERE running_ns IS NOT NULL),
traced AS (SELECT min(start_ns) AS start_ns, max(end_ns) AS end_ns FROM trace_range WHERE role != 'overview'),
stated AS (
	SELECT max(value + 0) FILTER (WHERE key = 'start_ns') AS start_ns,
		max(value + 0) FILTER (WHERE key = 'end_ns') AS end_ns,
		coalesce(max(value + 0) FILTER (WHERE key = 'span_ns'), 1 << 62) AS kept_ns
	FROM session
),
span AS (
	SELECT coalesce(r.start_ns, t.start_ns, s.start_ns, 0) AS start_ns,
		coalesce(r.end_ns, t.end_ns, s.end_ns, 0) AS end_ns, t.end_ns - t.start_ns AS traced_ns, kept_ns
	FROM recorded r, traced t, stated s
)
SELECT start_ns, end_ns, max(1, min(end_ns - start_ns, kept_ns)) AS elapsed_ns,
	max(1, min(traced_ns, kept_ns)) AS traced_ns, totals.*,
	max(min(end_ns - start_ns, kept_ns) - coalesce(runnable_ns, 0), min(end_ns - start_ns, kept_ns) / 4) AS unqueued_ns,
	coalesce((SELECT value + 0 FROM session WHERE key = 'sample_period_ns'), 0) AS sample_ns
FROM span, (
	SELECT count(DISTINCT process_id) AS process_count, count(*) AS thread_count,
		sum(end_ns - start_ns) AS thread_ns, sum(running_ns) AS running_ns,
		sum(runnable_ns) AS runnable_ns, sum(waiting_ns) AS waiting_ns,
		coalesce(sum(running_ns + runnable_ns), 0) AS active_ns
	FROM thread
) totals;

CREATE TEMP VIEW thread_label AS
SELECT id AS thread_id, coalesce(name, 'thread') || ' (' || tid || ')' AS label FROM thread;
