-- group: api
-- needs: trace_ranges
WITH range AS (
	SELECT 'marks' AS section, coalesce(nullif(domain, 'default') || ': ', '') || name AS name,
		end_ns - start_ns AS ns, 1 AS queued
	FROM mark WHERE source != 'trace' AND kind = 'range' AND end_ns IS NOT NULL
	UNION ALL
	SELECT iif(role IN ('runtime', 'sync'), 'runtime', 'marks'), name, duration_ns, 0
	FROM trace_range WHERE role IN ('runtime', 'sync', 'gc', 'other')
)
SELECT section, name, sum(ns) AS total_ns, count(*) AS count, queued,
	max(0, total(1.0 * ns * ns) - total(ns) * avg(ns)) AS variance
FROM range GROUP BY section, name;
