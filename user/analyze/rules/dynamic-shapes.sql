-- title: Dynamic shapes
-- group: computation
-- share: run
-- needs: run
-- advice: The host works out such a kernel's shapes and tiling at every launch. Make sure that
--   torch_npu.npu.set_compile_mode(jit_compile=False) is called, so that a new shape compiles nothing.
--   If the shapes never change, capture the step in a graph.
-- param: min_pct = 100  Share of the kernels that have dynamic shapes
CREATE TEMP TABLE dynamic AS
SELECT sum(state = 'dynamic') AS kernels, count(*) AS all_kernels
FROM ascend_task WHERE state IS NOT NULL AND link IN (SELECT link FROM trace_range WHERE role = 'kernel')
HAVING kernels AND 100.0 * kernels >= :min_pct * all_kernels;

CREATE TEMP TABLE preparation AS
SELECT name, count(*) AS calls, sum(duration_ns) AS total_ns FROM dynamic CROSS JOIN trace_range
WHERE role = 'runtime' AND (name GLOB '*Tiling' OR name GLOB '*InferShape') GROUP BY name;

SELECT (SELECT total(total_ns) FROM preparation) AS cost_ns,
	format('%s of %s ran with dynamic shapes', count_text(kernels), plural(all_kernels, 'kernel'))
	|| coalesce(', and preparing those took the host ' || (SELECT duration_text(sum(total_ns)) FROM preparation), '')
	|| '.' AS summary
FROM dynamic;

SELECT format('%s of %s took %s', plural(calls, 'call'), name, duration_text(total_ns)) AS evidence,
	total_ns AS cost_ns
FROM preparation ORDER BY total_ns DESC LIMIT 3;
