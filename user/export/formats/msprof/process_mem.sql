WITH mean AS (
	SELECT name, instance, CAST(round(total(1.0 * value * held_ns) / sum(held_ns)
		/ (SELECT value FROM session WHERE key = 'page_bytes')) AS INTEGER) AS pages
	FROM counter_step WHERE name GLOB 'machine_process.*_bytes' GROUP BY name, instance
)
SELECT 'host' AS Device_id, CAST(instance AS INTEGER) AS PID,
	substr(instance, instr(instance, ' ') + 1) AS Name,
	max(iif(name = 'machine_process.size_bytes', pages, 0)) AS "Size(pages)",
	max(iif(name = 'machine_process.resident_bytes', pages, 0)) AS "Resident(pages)",
	max(iif(name = 'machine_process.shared_bytes', pages, 0)) AS "Shared(pages)"
FROM mean GROUP BY instance ORDER BY 5 DESC, 2;
