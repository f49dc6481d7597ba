-- The mean over the whole recording, where 100 is one CPU.
SELECT 'host' AS Device_id, CAST(instance AS INTEGER) AS PID,
	substr(instance, instr(instance, ' ') + 1) AS Name,
	round(total(1.0 * value * held_ns) / (SELECT endTimeNs - startTimeNs FROM SESSION_TIME_INFO), 3)
		AS "CPU(%)"
FROM counter_step WHERE name = 'machine_process.cpu_pct' GROUP BY instance ORDER BY 4 DESC, 2;
