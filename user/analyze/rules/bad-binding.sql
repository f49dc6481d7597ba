-- title: Bad binding
-- group: schedule
-- share: busy
-- needs: crowding sites run
-- advice: Give each busy thread a CPU of its own, or leave them unbound. Look at taskset, numactl,
--   OMP_PLACES and OMP_PROC_BIND, and at the launcher's binding, which threads inherit (mpirun
--   --map-by slot:PE=N or --bind-to none, srun --cpus-per-task).
-- param: min_ratio = 1.3  Threads that want a CPU, on average, for each CPU that they are bound to
-- param: min_ms = 50  Time spent waiting for a CPU
CREATE TEMP TABLE crowded AS
SELECT * FROM crowd
WHERE bound AND min(demand / cpu_count, own_ratio) >= :min_ratio AND own_queue_ns >= :min_ms * 1e6
ORDER BY own_queue_ns DESC LIMIT 3;

SELECT cpus AS key, own_queue_ns AS cost_ns,
	format('%s are bound to %s %s, where they queued for %s and ran for %s.'
		|| ' See --view placement.',
		plural(busy_threads, 'busy thread'), iif(cpu_count = 1, 'CPU', 'CPUs'), cpus,
		duration_text(runnable_ns), duration_text(running_ns)) AS summary
FROM crowded;

SELECT cpus AS key, format('%s queued for %s', label, duration_text(t.runnable_ns)) AS evidence,
	t.runnable_ns AS cost_ns, (
		SELECT stack_id FROM spent WHERE thread_id = t.id AND state = 'running' ORDER BY total_ns DESC
	) AS stack_id
FROM crowded JOIN thread t ON t.allowed_cpus = cpus JOIN thread_label ON thread_id = t.id
WHERE t.runnable_ns >= crowded.runnable_ns / 20 ORDER BY cost_ns DESC LIMIT 4;
