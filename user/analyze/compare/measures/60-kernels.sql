-- group: kernel
-- needs: trace_ranges
-- param: by_shape = 0
-- param: by_type = 0
-- Ascend states a kernel's type. On a GPU it is the name, without its template's arguments.
SELECT 'kernels' AS section, iif(:by_type, coalesce(nullif(type, 'N/A'), nullif(trim(replace(
		substr(name, 1, min(instr(name || '<', '<'), instr(replace(name, '(anon', '[anon') || '(', '(')) - 1),
		'void ', '')), ''), name), name) AS name,
	iif(:by_shape, ' ' || coalesce(shape, '[' || trim(nullif(shapes, 'N/A'), '"') || ']'), NULL) AS shape,
	sum(duration_ns) AS total_ns, count(*) AS count,
	max(0, total(1.0 * duration_ns * duration_ns) - total(duration_ns) * avg(duration_ns)) AS variance
FROM trace_range LEFT JOIN ascend_task USING (link) WHERE role IN ('kernel', 'copy') GROUP BY 2, 3;
