-- title: Load imbalance
-- group: schedule
-- share: busy
-- needs: run teams regions
-- advice: The team is as slow as its busiest thread. Cut the work into more and smaller pieces, and
--   hand them out as threads become free (in OpenMP, schedule(dynamic) or schedule(guided)).
-- param: min_pct = 20  How far the average thread's work is below the busiest one's
-- param: min_ms = 25  The same, in milliseconds

-- OpenMP's barrier waits are measured. The uneven loop is the line on which the members' CPU times
-- differ most. If they differ on none, the waits came from something else, such as a busy machine.
CREATE TEMP TABLE uneven_region AS
SELECT r.* FROM region_total r, run
WHERE imbalance_ns >= max(:min_pct / 100.0 * total_ns, :min_ms * 1e6, elapsed_ns / 20) AND threads > 1;

CREATE TEMP TABLE uneven_line AS
WITH by_stack AS MATERIALIZED (
	SELECT name, m.thread_id, s.stack_id, sum(weight) AS total_ns
	FROM uneven_region JOIN parallel_region r USING (name) JOIN region_member m ON m.region_id = r.id
	CROSS JOIN sample s ON s.thread_id = m.thread_id AND s.time_ns BETWEEN m.start_ns AND m.end_ns
	WHERE event = 'cpu-clock' AND s.stack_id NOT IN spinning_stack GROUP BY 1, 2, 3
),
by_member AS MATERIALIZED (
	SELECT name, function, line, sum(total_ns) AS total_ns, stack_id, max(total_ns)
	FROM by_stack JOIN site USING (stack_id) GROUP BY name, function, line, thread_id
),
by_line AS (
	SELECT name, stack_id, max(m.total_ns) AS most_ns, max(m.total_ns) - sum(m.total_ns) / threads AS excess_ns
	FROM by_member m JOIN uneven_region USING (name) GROUP BY name, function, line
)
SELECT name, stack_id, most_ns, max(excess_ns) AS excess_ns,
	total(excess_ns * (at_least(most_ns, sample_ns) > most_ns - excess_ns)) AS sure_ns
FROM by_line, run GROUP BY name HAVING sure_ns >= :min_ms * 1e6;

SELECT name AS key, imbalance_ns * threads AS cost_ns,
	format('In the parallel region %s, the average of %d threads waits %s at barriers, %s of its time.'
		|| ' The uneven loop is at %s. See --view openmp.', short_name(name), threads, duration_text(imbalance_ns),
		percent_text(100.0 * imbalance_ns / total_ns), place) AS summary,
	format('The busiest thread works for about %s, %s more than the average', duration_text(most_ns),
		duration_text(excess_ns)) AS evidence, stack_id
FROM uneven_region JOIN uneven_line USING (name) JOIN site USING (stack_id);

-- Other teams are known by their CPU time alone. Ranks are left to the rule late-rank.
CREATE TEMP TABLE busiest AS
SELECT team, thread_id, max(work_ns) AS most_ns, stack_id FROM team_member
WHERE NOT EXISTS (SELECT 1 FROM uneven_line) GROUP BY team
HAVING total(thread_id IN (SELECT thread_id FROM peer_rank)) < 2;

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
