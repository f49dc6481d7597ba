-- group: api
-- needs: peer_waits
WITH range AS (
	SELECT 'marks' AS section, coalesce(nullif(domain, 'default') || ': ', '') || name AS name,
		end_ns - start_ns AS ns, 1 AS queued, 0 AS peers_ns
	FROM mark WHERE source != 'trace' AND kind = 'range' AND end_ns IS NOT NULL
	UNION ALL
	SELECT 'marks', name, end_ns - start_ns, 0, 0 FROM mark WHERE kind = 'async'
	UNION ALL
	SELECT iif(role IN ('runtime', 'sync'), 'runtime', 'marks'), name, duration_ns, 0, peers_ns
	FROM peer_range WHERE role IN ('runtime', 'sync', 'gc', 'other')
)
SELECT section, name, sum(ns) AS total_ns, count(*) AS count, queued, NOT queued AS on_host,
	sum(peers_ns) AS peers_ns, max(0, total(1.0 * ns * ns) - total(ns) * avg(ns)) AS variance
FROM range GROUP BY section, name;
