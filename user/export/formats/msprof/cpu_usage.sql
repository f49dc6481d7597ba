WITH mean AS (
	SELECT name, round(total(1.0 * value * held_ns) / sum(held_ns), 3) AS pct FROM counter_step
	WHERE name GLOB 'cpu.*' AND name != 'cpu.busy_pct' GROUP BY name
)
SELECT 'host' AS Device_id, 'host' AS "Cpu Type", pct AS "User(%)",
	(SELECT pct FROM mean WHERE name = 'cpu.system_pct') AS "Sys(%)",
	(SELECT pct FROM mean WHERE name = 'cpu.iowait_pct') AS "IoWait(%)",
	(SELECT pct FROM mean WHERE name = 'cpu.irq_pct') AS "Irq(%)",
	(SELECT pct FROM mean WHERE name = 'cpu.softirq_pct') AS "Soft(%)",
	(SELECT pct FROM mean WHERE name = 'cpu.idle_pct') AS "Idle(%)"
FROM mean WHERE name = 'cpu.user_pct';
