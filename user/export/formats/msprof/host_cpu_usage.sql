-- Recommended: as many CPUs as were busy in the busiest second.
SELECT 'host' AS Device_id, (SELECT value FROM session WHERE key = 'cpus') AS "Total Cpu Numbers",
	max((SELECT count(DISTINCT cpu) FROM sample), needed) AS "Occupied Cpu Numbers",
	needed AS "Recommend Cpu Numbers"
FROM (
	SELECT max(1, (CAST(max(busy_pct) AS INTEGER) + 95) / 100) AS needed FROM (
		SELECT total(1.0 * value * held_ns) / sum(held_ns) AS busy_pct FROM counter_step
		WHERE name = 'target.cpu_pct'
		GROUP BY (time_ns - (SELECT value FROM session WHERE key = 'start_ns')) / 1000000000
	)
) WHERE needed;
