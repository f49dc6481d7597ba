-- needs: stack_totals places
-- Running time in each function itself, with what the kernel did on its behalf.
CREATE TEMP TABLE function_self AS
SELECT p.function, p.module, sum(t.total_ns) AS self_ns,
	sum(t.total_ns * coalesce(p.in_kernel, 0)) AS kernel_ns, max(t.estimated) AS estimated,
	100.0 * sum(t.total_ns) / sum(sum(t.total_ns)) OVER () AS self_pct
FROM stack_total t LEFT JOIN stack_place p USING (stack_id)
WHERE t.state = 'running'
GROUP BY p.function, p.module;
