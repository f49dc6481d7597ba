-- needs: stack_totals places
-- Running time in each function itself, with what the kernel did on its behalf. Code without a
-- symbol is easier to place by `under`: the nearest named function on its costliest stack.
CREATE TEMP TABLE function_self AS
SELECT *, iif(function GLOB '*+0x[0-9a-f]*', (
	SELECT iif(f.module GLOB 'libc[.-]*', NULL, f.function) FROM stack_frames f
	WHERE f.stack_id = s.stack_id AND NOT f.kernel AND f.function NOT GLOB '*+0x[0-9a-f]*' LIMIT 1
), NULL) AS under
FROM (
	SELECT p.function, p.module, sum(t.total_ns) AS self_ns,
		sum(t.total_ns * coalesce(p.in_kernel, 0)) AS kernel_ns, sum(t.estimated) > 0 AS estimated,
		100.0 * sum(t.total_ns) / sum(sum(t.total_ns)) OVER () AS self_pct,
		t.stack_id, max(t.total_ns) AS heaviest_ns
	FROM stack_total t LEFT JOIN stack_place p USING (stack_id)
	WHERE t.state = 'running'
	GROUP BY p.function, p.module
) s;
