-- title: Spinning
-- group: schedule
-- share: busy
-- needs: run sites communication
-- advice: Spinning pays only for waits of microseconds, with a CPU for every thread. Shorten what is
--   waited for, or sleep instead: a mutex or condition variable, OMP_WAIT_POLICY=passive,
--   KMP_BLOCKTIME=0.
-- param: min_pct = 15  Share of the CPU time
-- param: min_ms = 40  The same, in milliseconds
-- MPI spins by design, and the rule late-rank says for whom.
CREATE TEMP TABLE spin AS
SELECT iif(leaf GLOB '*+0x*', leaf_module, leaf) AS leaf, stack_id, sum(total_ns) AS total_ns,
	max(total_ns)
FROM spent JOIN site USING (stack_id) WHERE state = 'running' AND stack_id IN spinning_stack
	AND stack_id NOT IN (SELECT stack_id FROM communication_stack)
GROUP BY iif(function GLOB '*+0x*', module, place);

SELECT sum(total_ns) AS cost_ns,
	format('Threads spun for about %s, %s of their CPU time, instead of working. See --view'
		|| ' concurrency.', duration_text(sum(total_ns)), percent_text(100.0 * sum(total_ns) / running_ns)) AS summary
FROM spin, run HAVING at_least(cost_ns, sample_ns) >= max(:min_pct / 100.0 * running_ns, :min_ms * 1e6);

SELECT format('About %s in %s', duration_text(total_ns), short_name(leaf)) AS evidence,
	total_ns AS cost_ns, stack_id
FROM spin ORDER BY total_ns DESC LIMIT 3;

SELECT format('Threads also queued %s for a CPU, and those that spin may be waiting for them',
	duration_text(active_ns - running_ns)) AS evidence
FROM run WHERE 2 * (active_ns - running_ns) >= (SELECT sum(total_ns) FROM spin);
