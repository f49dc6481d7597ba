-- How many threads ran, from moment to moment.
--
-- Between its recorded stretches off the CPU, a thread counts for the share of that time which it
-- really ran. That is 1 unless it made waits too short to be recorded. Shares are in millionths,
-- so that the running sum is exact.
CREATE TEMP TABLE running_level (start_ns INTEGER PRIMARY KEY, end_ns INTEGER, threads REAL);

WITH piece AS MATERIALIZED (SELECT * FROM off_cpu_piece),
interval AS MATERIALIZED (
	SELECT i.thread_id, i.start_ns, i.end_ns, CAST(coalesce(
		min(1e6, 1e6 * i.running_ns / (i.end_ns - i.start_ns - coalesce(p.off_ns, 0))), 0
	) AS INTEGER) AS share
	FROM thread_time i LEFT JOIN (
		SELECT thread_id, interval_ns, sum(end_ns - start_ns) AS off_ns FROM piece GROUP BY 1, 2
	) p ON p.thread_id = i.thread_id AND p.interval_ns = i.start_ns
	WHERE i.running_ns IS NOT NULL
),
sign (entering) AS (VALUES (1), (-1)),
change AS (
	SELECT iif(entering > 0, start_ns, end_ns) AS time_ns, entering * share AS share, entering AS alive
	FROM interval, sign
	UNION ALL
	SELECT iif(entering > 0, p.start_ns, p.end_ns), -entering * i.share, 0
	FROM piece p JOIN interval i ON i.thread_id = p.thread_id AND i.start_ns = p.interval_ns, sign
	WHERE i.share > 0
)
INSERT INTO running_level
SELECT time_ns, next_ns, max(share, 0) / 1e6 FROM (
	SELECT time_ns, lead(time_ns) OVER so_far AS next_ns, sum(sum(share)) OVER so_far AS share,
		sum(sum(alive)) OVER so_far AS alive
	FROM change GROUP BY time_ns WINDOW so_far AS (ORDER BY time_ns ROWS UNBOUNDED PRECEDING)
) WHERE alive > 0;

-- A level of 1.25 counts as one thread for three quarters of the time, and two for the rest.
CREATE TEMP TABLE concurrency AS
SELECT CAST(threads AS INTEGER) + up AS threads, CAST(sum(
	(end_ns - start_ns) * abs(1 - up - (threads - CAST(threads AS INTEGER)))) AS INTEGER) AS total_ns
FROM running_level, (SELECT 0 AS up UNION ALL SELECT 1) GROUP BY 1 HAVING total_ns > 0;
