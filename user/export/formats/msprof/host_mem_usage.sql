-- What is recommended would be 80% used at the peak.
SELECT 'host' AS Device_id,
	(SELECT value FROM session WHERE key = 'memory_bytes') / 1024 AS "Total Memory(KB)",
	max(value) / 1024 AS "Peak Used Memory(KB)", max(value) * 5 / 4 / 1024 AS "Recommend Memory(KB)"
FROM counter WHERE name = 'target.resident_bytes' GROUP BY name;
