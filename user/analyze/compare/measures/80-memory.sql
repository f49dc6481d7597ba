-- group: memory
SELECT 'memory' AS section, 'touched in page faults' AS name,
	sum(minor_faults + major_faults)
		* coalesce((SELECT value FROM session WHERE key = 'page_bytes'), 4096) AS bytes
FROM thread_time HAVING bytes;

WITH event AS (
	SELECT bytes, sum(bytes) OVER (ORDER BY start_ns, rowid) AS held FROM mark
	WHERE source = 'trace' AND name = '[memory]'
), figure (name) AS (VALUES ('tensors allocated'), ('peak growth of tensors'))
SELECT 'memory' AS section, name,
	iif(name = 'tensors allocated', sum(max(bytes, 0)), max(held)) AS bytes
FROM event, figure GROUP BY name;

SELECT 'memory' AS section, name, sum(bytes) AS bytes
FROM mark WHERE source = 'trace' AND kind = 'range' AND bytes GROUP BY name;
