-- How many waits of kind ?4 thread ?1 made with no record, in the intervals that hold ?2 to ?3.
WITH span AS MATERIALIZED (
	SELECT (SELECT max(start_ns) FROM thread_time WHERE thread_id = ?1 AND start_ns <= ?2) AS start_ns,
		(SELECT end_ns FROM thread_time WHERE thread_id = ?1 AND start_ns <= ?3 ORDER BY start_ns DESC) AS end_ns
)
SELECT (
	SELECT total(count) FROM wait_total
	WHERE thread_id = ?1 AND time_ns >= s.start_ns AND time_ns < s.end_ns AND kind = ?4
) - (
	SELECT count(*) FROM off_cpu
	WHERE thread_id = ?1 AND start_ns >= s.start_ns AND start_ns < s.end_ns AND kind = ?4
)
FROM span s;
