-- title: More threads than CPUs
-- group: schedule
-- share: busy
-- needs: crowding sites
-- advice: Run no more busy threads than CPUs. Size pools by sched_getaffinity() rather than by the
--   machine, and set OMP_NUM_THREADS and the like for each library and each rank.
-- param: min_ratio = 1.3  Threads that want a CPU, on average, for each CPU
-- param: min_ms = 50  Time spent waiting for a CPU
CREATE TEMP TABLE crowded AS
SELECT * FROM crowd
WHERE NOT bound AND min(demand / cpu_count, own_ratio) >= :min_ratio AND own_queue_ns >= :min_ms * 1e6;

SELECT cpus AS key, own_queue_ns AS cost_ns,
	format('On average %.1f threads wanted %s, so they queued for %s and ran for %s.'
		|| ' See --view placement.', demand,
		plural(cpu_count, 'CPU'), duration_text(runnable_ns), duration_text(running_ns)) AS summary
FROM crowded;

SELECT cpus AS key, sum(total_ns) AS cost_ns, stack_id, max(total_ns),
	format('%s ran for %s', plural(count(DISTINCT thread_id), 'thread'), duration_text(sum(total_ns)))
		AS evidence
FROM crowded JOIN thread t ON t.allowed_cpus = cpus JOIN spent ON thread_id = t.id
LEFT JOIN site USING (stack_id) WHERE state = 'running' GROUP BY cpus, function
HAVING cost_ns >= crowded.running_ns / 20 ORDER BY cost_ns DESC LIMIT 2;
