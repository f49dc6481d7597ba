-- needs: sites
-- Running time in each function itself, with what the kernel did on its behalf. Code that has no
-- symbol, or is a runtime's, is easier to place by `under`: the nearest of the program's named
-- functions, if one has half of its time.
CREATE TEMP TABLE function_self AS
WITH by_stack AS MATERIALIZED (
	SELECT p.leaf AS function, p.leaf_module AS module, p.in_kernel, t.* FROM (
		SELECT stack_id, sum(total_ns) AS total_ns, max(estimated) AS estimated FROM spent
		WHERE state = 'running' GROUP BY stack_id
	) t LEFT JOIN site p USING (stack_id)
),
by_function AS MATERIALIZED (
	SELECT function, module, sum(total_ns) AS self_ns,
		sum(total_ns * coalesce(in_kernel, 0)) AS kernel_ns, sum(estimated) > 0 AS estimated,
		100.0 * sum(total_ns) / sum(sum(total_ns)) OVER () AS self_pct
	FROM by_stack GROUP BY function, module
),
by_caller AS MATERIALIZED (
	SELECT b.function, b.module, sum(b.total_ns) AS total_ns, (
		SELECT f.function FROM json_each(s.frames) j CROSS JOIN frame f ON f.id = j.value
		WHERE f.role = 'program' AND f.has_name AND NOT f.inlined LIMIT 1) AS under
	FROM by_stack b CROSS JOIN stack s ON s.id = b.stack_id
	WHERE (b.function, b.module) IN (SELECT function, module FROM by_function WHERE self_pct >= 0.5)
	GROUP BY 1, 2, 4
)
SELECT f.*, (
	SELECT under FROM by_caller c
	WHERE c.function = f.function AND c.module = f.module AND c.under != f.function
		AND c.total_ns * 2 > f.self_ns
) AS under
FROM by_function f;
