-- title: Load imbalance
-- group: schedule
-- needs: run teams
-- advice: The team is as slow as its busiest thread. Cut the work into more and smaller pieces, and
--   hand them out as threads become free (in OpenMP, schedule(dynamic) or schedule(guided)).
-- param: min_pct = 20  How far the average thread's work is below the busiest one's
-- param: min_ms = 25  The same, in milliseconds
CREATE TEMP TABLE busiest AS
SELECT team, thread_id, max(work_ns) AS most_ns, stack_id FROM team_member GROUP BY team;

-- Threads of one entry may have different jobs, or follow one another. Peers work in the same
-- functions as the busiest, and start when it does.
CREATE TEMP TABLE peer AS
WITH hot AS MATERIALIZED (
	SELECT team, function FROM busiest JOIN work w USING (thread_id) JOIN site s ON s.stack_id = w.stack_id
	GROUP BY team, function HAVING sum(total_ns) >= most_ns / 20
)
SELECT m.*, 1.0 * work_ns * (t.running_ns + t.runnable_ns) / t.running_ns AS active_ns
FROM team_member m JOIN busiest b USING (team) JOIN site s ON s.stack_id = m.stack_id
JOIN thread t ON t.id = m.thread_id JOIN thread top ON top.id = b.thread_id
WHERE (team, s.function) IN hot AND (t.id = top.creator_id OR t.creator_id = top.id
	OR abs(t.start_ns - top.start_ns) <= (top.end_ns - top.start_ns) / 4);

-- A thread that was kept off its CPU takes fewer pieces from a queue, and longer over a fixed
-- share. Neither is the program's fault, so the imbalance must show both with and without that time.
CREATE TEMP TABLE uneven AS
SELECT team, entry, count(*) AS threads, max(work_ns) AS most_ns, avg(work_ns) AS mean_ns
FROM peer GROUP BY team
HAVING most_ns - mean_ns >= max(:min_pct / 100.0 * most_ns, :min_ms * 1e6)
	AND avg(active_ns) <= (1 - :min_pct / 200.0) * max(active_ns)
	AND max(active_ns) >= (SELECT elapsed_ns FROM run) / 10;

SELECT team AS key, (most_ns - mean_ns) * threads AS cost_ns,
	format('Of the %d threads in %s, the busiest works for %s and the average one for %s.', threads,
		short_name(entry), duration_text(most_ns), duration_text(mean_ns)) AS summary
FROM uneven;

SELECT team AS key, format('%s works for %s', label, duration_text(work_ns)) AS evidence, stack_id
FROM (
	SELECT *, row_number() OVER (PARTITION BY team ORDER BY work_ns DESC) AS position
	FROM uneven JOIN peer USING (team)
) JOIN thread_label USING (thread_id) WHERE position IN (1, threads) ORDER BY position;
