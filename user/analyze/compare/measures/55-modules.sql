-- group: operator
-- needs: modules
-- param: by_module = 1
-- The kernels that a module launched itself. With no kernels, its time on the host. The spread is
-- that of its calls.
WITH call AS (
	SELECT ltrim(parents || '/', '/') || module AS name, sum(duration_ns) AS ns, 0 AS on_host
	FROM module_kernel WHERE role = 'kernel' GROUP BY instance
	UNION ALL
	SELECT ltrim(parents || '/', '/') || name, end_ns - start_ns, 1 FROM module_range
	WHERE NOT EXISTS (SELECT 1 FROM module_kernel)
)
SELECT 'modules' AS section, name, sum(ns) AS total_ns, count(*) AS count, on_host,
	max(0, total(1.0 * ns * ns) - total(ns) * avg(ns)) AS variance
FROM call WHERE :by_module GROUP BY name;
