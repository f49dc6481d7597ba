-- The rows of KUPL PROF's table. Tasks' names are numbered after the messages, and keep to one word.
WITH row AS (
	SELECT c.*, coalesce(m.number, (SELECT count(*) - 1 FROM kupl_message) +
			dense_rank() OVER (PARTITION BY m.number IS NULL ORDER BY c.name)) AS number,
		c.count - coalesce(u.count, 0) AS timed
	FROM call_totals c LEFT JOIN kupl_message m USING (name) LEFT JOIN (
		SELECT thread_id, name, sum(count) AS count FROM untimed_call GROUP BY 1, 2
	) u USING (thread_id, name)
	WHERE m.number IS NOT NULL OR c.name GLOB 'task:*'
)
SELECT pid, dense_rank() OVER (PARTITION BY pid ORDER BY thread_id) - 1, number,
	replace(name, ' ', '_'), iif(timed, format('%.6f', total_ns / 1e6), '-'), count,
	iif(timed, total_ns / timed, '-'), coalesce(max_ns, '-'), coalesce(min_ns, '-'),
	(SELECT count(DISTINCT pid) FROM row)
FROM row ORDER BY 1, 2, 3;
