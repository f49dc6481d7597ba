-- title: Operators compiled as they are dispatched
-- group: schedule
-- share: run
-- needs: run
-- advice: Use the operators that come compiled: call torch_npu.npu.set_compile_mode(jit_compile=False)
--   and set torch_npu.npu.config.allow_internal_format = False before the model is built.
-- param: min_count = 20  Operators dispatched through the compiler
CREATE TEMP TABLE compilation AS
SELECT count(*) AS calls, sum(duration_ns) AS total_ns, max(duration_ns) AS max_ns FROM trace_range
WHERE role = 'runtime' AND name GLOB '*aclopCompileAndExecute*' HAVING calls >= max(1, :min_count);

SELECT total_ns AS cost_ns,
	format('%s went through CANN''s compiler on the way to the device, which took %s.',
		plural(calls, 'operator'), duration_text(total_ns)) AS summary,
	format('aclopCompileAndExecute took %s on average and at most %s', duration_text(total_ns / calls),
		duration_text(max_ns)) AS evidence
FROM compilation;
