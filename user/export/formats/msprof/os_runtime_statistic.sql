-- Where a call is known only by its waits, its shortest is not.
SELECT 'host' AS Device_id, pid AS "Process ID", tid AS "Thread ID", name AS Name,
	round(100.0 * total_ns / max(1, sum(total_ns) OVER ()), 3) AS "Time(%)",
	round(total_ns / 1e3, 3) AS "Time(us)", count AS Count,
	round(total_ns / 1e3 / count, 3) AS "Avg(us)", round(max_ns / 1e3, 3) AS "Max(us)",
	coalesce(round(iif(count = 1, total_ns, min_ns) / 1e3, 3), 'N/A') AS "Min(us)"
FROM syscall_totals WHERE count > 0 ORDER BY total_ns DESC, pid, tid, name;
