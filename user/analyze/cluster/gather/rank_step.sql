-- needs: communication steps run
-- Ranks that wait for each other take equally long over a step, so own_ns leaves communication
-- out. A rank that marks no steps is cut into ten slices.
CREATE TEMP TABLE stretch AS
SELECT rank, number, min(start_ns) AS start_ns, max(end_ns) AS end_ns, 1 AS marked
FROM step JOIN rank_thread USING (thread_id) GROUP BY rank, number;

INSERT INTO stretch
SELECT rank, value, start_ns + (end_ns - start_ns) / 10 * (value - 1),
	start_ns + (end_ns - start_ns) / 10 * value, 0
FROM (SELECT DISTINCT rank FROM rank_thread EXCEPT SELECT rank FROM stretch), run,
	json_each('[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]');

-- What the leading thread is known to have done: its samples, and its time off the CPU.
CREATE TEMP TABLE seen AS
SELECT rank, start_ns, end_ns, stack_id IN (SELECT stack_id FROM communication_stack) AS communicates,
	weight_ns
FROM rank_lead JOIN (
	SELECT thread_id, time_ns AS start_ns, time_ns + 1 AS end_ns, stack_id, weight AS weight_ns
	FROM sample WHERE event = 'cpu-clock'
	UNION ALL
	SELECT thread_id, start_ns, max(end_ns, start_ns + 1), stack_id,
		iif(listed, woken_ns - start_ns, coalesce(wait_weight_ns, 0))
			+ coalesce(nullif(queue_weight_ns, 0), iif(listed, end_ns - woken_ns, 0))
	FROM off_cpu
) USING (thread_id);
CREATE INDEX temp.seen_time ON seen (rank, start_ns);

SELECT rank, number AS step, marked, start_ns, end_ns,
	CAST(end_ns - start_ns - coalesce((
		SELECT (s.end_ns - s.start_ns) * total(part_ns * communicates) / total(part_ns) FROM (
			SELECT communicates, 1.0 * weight_ns * (min(e.end_ns, s.end_ns)
				- max(e.start_ns, s.start_ns)) / (e.end_ns - e.start_ns) AS part_ns
			FROM seen e WHERE e.rank = s.rank AND e.start_ns < s.end_ns AND e.end_ns > s.start_ns
				AND e.start_ns >= coalesce((
					SELECT max(start_ns) FROM seen WHERE rank = s.rank AND start_ns <= s.start_ns
				), 0)
		)
	), (
		SELECT sum(max(0, min(c.end_ns, s.end_ns) - max(c.start_ns, s.start_ns)))
		FROM trace_cover c WHERE class = 'communication' AND c.start_ns < s.end_ns
			AND c.start_ns >= coalesce((
				SELECT max(start_ns) FROM trace_cover
				WHERE class = 'communication' AND start_ns <= s.start_ns
			), 0)
	), 0) AS INTEGER) AS own_ns
FROM stretch s;
