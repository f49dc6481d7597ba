WITH mean AS (
	SELECT name, CAST(round(total(1.0 * value * held_ns) / sum(held_ns)) AS INTEGER) AS value
	FROM counter_step WHERE name GLOB 'memory.*' GROUP BY name
)
SELECT 'host' AS Device_id, value / 1024 AS "Memory Total(kB)",
	(SELECT value / 1024 FROM mean WHERE name = 'memory.free_bytes') AS "Memory Free(kB)",
	(SELECT value / 1024 FROM mean WHERE name = 'memory.buffers_bytes') AS "Buffers(kB)",
	(SELECT value / 1024 FROM mean WHERE name = 'memory.cached_bytes') AS "Cached(kB)",
	(SELECT value / 1024 FROM mean WHERE name = 'memory.shared_bytes') AS "Share Memory(kB)",
	(SELECT value / 1024 FROM mean WHERE name = 'memory.commit_limit_bytes') AS "Commit Limit(kB)",
	(SELECT value / 1024 FROM mean WHERE name = 'memory.committed_bytes') AS "Committed AS(kB)",
	(SELECT value FROM mean WHERE name = 'memory.huge_pages') AS "Huge Pages Total(pages)",
	(SELECT value FROM mean WHERE name = 'memory.free_huge_pages') AS "Huge Pages Free(pages)"
FROM mean WHERE name = 'memory.total_bytes';
