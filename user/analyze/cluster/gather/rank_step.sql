-- needs: rank_uses steps run
-- Ranks that wait for each other take equally long over a step, so own_ns leaves communication
-- out. A rank that marks no steps is cut into ten slices.
CREATE TEMP TABLE stretch AS
SELECT rank, number, min(start_ns) AS start_ns, max(end_ns) AS end_ns, 1 AS marked
FROM step JOIN rank_thread USING (thread_id) GROUP BY rank, number;

INSERT INTO stretch
SELECT rank, value, start_ns + (end_ns - start_ns) / 10 * (value - 1),
	iif(value = 10, end_ns, start_ns + (end_ns - start_ns) / 10 * value), 0
FROM (SELECT DISTINCT rank FROM rank_thread EXCEPT SELECT rank FROM stretch), run,
	json_each('[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]');

-- The leading thread's own time, as its samples and waits show it. Samples stand for its queueing too.
CREATE TEMP TABLE seen AS
SELECT rank, start_ns, end_ns,
	weight_ns * iif(kind = 'running', 1 + 1.0 * own_queue_ns / max(compute_ns, 1), 1) AS own_ns
FROM rank_use JOIN (
	SELECT thread_id, time_ns AS start_ns, time_ns + 1 AS end_ns, 'running' AS kind, stack_id, weight AS weight_ns
	FROM sample WHERE event = 'cpu-clock'
	UNION ALL
	SELECT thread_id, start_ns, max(woken_ns, start_ns + 1), kind, stack_id,
		iif(listed, woken_ns - start_ns, wait_weight_ns)
	FROM off_cpu WHERE kind != 'runnable'
) USING (thread_id)
WHERE weight_ns > 0 AND coalesce(stack_id, 0) NOT IN (SELECT stack_id FROM communication_stack)
	AND (communication_ns OR kind NOT IN ('cond', 'barrier', 'semaphore', 'futex', 'poll'));
CREATE INDEX temp.seen_time ON seen (rank, start_ns);

-- They say only when: how much is rank_use's figure, so that the steps add up to it.
CREATE TEMP TABLE scale AS
SELECT rank, 1.0 * u.own_ns / sum(s.own_ns) AS factor FROM rank_use u JOIN seen s USING (rank) GROUP BY rank;

SELECT rank, number AS step, marked, start_ns, end_ns, CAST(CASE
	WHEN factor IS NOT NULL THEN factor * (
		SELECT total(own_ns * max(0, min(e.end_ns, s.end_ns) - max(e.start_ns, s.start_ns)) / (e.end_ns - e.start_ns))
		FROM seen e WHERE e.rank = s.rank AND e.start_ns < s.end_ns AND e.start_ns >= coalesce((
			SELECT max(start_ns) FROM seen WHERE rank = s.rank AND start_ns <= s.start_ns
		), 0))
	WHEN u.own_ns IS NOT NULL THEN 1.0 * u.own_ns * (end_ns - start_ns) / (SELECT elapsed_ns FROM run)
	ELSE end_ns - start_ns - (
		SELECT total(max(0, min(c.end_ns, s.end_ns) - max(c.start_ns, s.start_ns)))
		FROM trace_cover c WHERE class = 'communication' AND c.start_ns < s.end_ns
			AND c.start_ns >= coalesce((
				SELECT max(start_ns) FROM trace_cover
				WHERE class = 'communication' AND start_ns <= s.start_ns
			), 0))
	END AS INTEGER) AS own_ns
FROM stretch s LEFT JOIN scale USING (rank) LEFT JOIN (SELECT rank, own_ns FROM rank_use) u USING (rank);
