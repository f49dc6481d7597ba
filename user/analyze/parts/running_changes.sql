-- Each moment at which the number of running threads changes, and the number alive.
--
-- Between its recorded stretches off the CPU, a thread counts for the share of that time which it
-- really ran. That is 1 unless it made waits too short to be recorded. Shares are in millionths,
-- so that their running sum is exact.
WITH interval AS MATERIALIZED (
	SELECT i.thread_id, i.start_ns, i.end_ns, CAST(coalesce(min(1e6, 1e6 * i.running_ns / (
		SELECT i.end_ns - i.start_ns - total(p.end_ns - p.start_ns) FROM off_cpu_piece p
		WHERE p.thread_id = i.thread_id AND p.interval_ns = i.start_ns
	)), 0) AS INTEGER) AS share
	FROM thread_time i WHERE i.running_ns IS NOT NULL
),
edge (sign) AS (VALUES (1), (-1))
SELECT iif(sign > 0, start_ns, end_ns), sign * share, sign FROM interval CROSS JOIN edge
UNION ALL
SELECT iif(sign > 0, p.start_ns, p.end_ns), -sign * i.share, 0
FROM interval i CROSS JOIN off_cpu_piece p ON p.thread_id = i.thread_id AND p.interval_ns = i.start_ns
CROSS JOIN edge
WHERE i.share > 0
ORDER BY 1;
