-- OpenMP's regions by name. The imbalance of those that were measured is scaled up to all.
CREATE TEMP TABLE region_total AS
SELECT name, sum(count) AS count, sum(total_ns) AS total_ns, max(max_ns) AS max_ns,
	max(threads) AS threads, min(level) AS level, sum(measured_ns) < sum(total_ns) AS is_scaled,
	CAST(total(imbalance_ns) * sum(total_ns) / sum(measured_ns) AS INTEGER) AS imbalance_ns,
	sum(unlisted) AS unlisted, sum(unfinished) AS unfinished
FROM (
	SELECT name, 1 AS count, end_ns - start_ns AS total_ns, end_ns - start_ns AS max_ns, threads, level,
		min(imbalance_ns, end_ns - start_ns) AS imbalance_ns,
		iif(imbalance_ns IS NULL, 0, end_ns - start_ns) AS measured_ns, 0 AS unlisted, unfinished
	FROM parallel_region
	UNION ALL
	SELECT name, count, total_ns, NULL, NULL, NULL, NULL, 0, count, 0 FROM unlisted_region
) GROUP BY name;
