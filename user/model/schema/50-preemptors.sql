-- Why threads queued for a CPU.

-- Of the stays in the run queue that ended in the thread's interval that starts at time_ns, the time
-- that one process had the CPU. With no by_name, the time that the quota of by_cgroup throttled it.
CREATE TABLE preemption (
	thread_id INTEGER,
	time_ns INTEGER,
	by_pid INTEGER, -- NULL outside unspool's PID namespace
	by_name TEXT,
	by_cgroup TEXT,
	measured_ns INTEGER,
	sampled_ns INTEGER
);

-- What the cpu.stat of a cgroup with a quota gained. Its time is summed over CPUs, not threads.
CREATE TABLE quota_time (
	start_ns INTEGER,
	end_ns INTEGER,
	cgroup TEXT,
	cpu_max TEXT, -- the quota and its period, in microseconds
	throttled_ns INTEGER,
	periods INTEGER,
	throttled_periods INTEGER
);

-- Public. A thread's rows add up to its runnable_ns: samples get no more than the measured parts
-- leave, and what is left after both is unknown.
CREATE VIEW preemptors AS
WITH summed AS (
	SELECT thread_id, by_pid, by_name, by_cgroup, total(measured_ns) AS measured_ns,
		total(sampled_ns) AS sampled_ns
	FROM preemption GROUP BY 1, 2, 3, 4
),
fitted AS MATERIALIZED (
	SELECT s.*, CAST(
		measured_ns * min(1, runnable_ns / max(1, total(measured_ns) OVER own)) +
		sampled_ns * min(1, max(0, runnable_ns - total(measured_ns) OVER own) /
			max(1, total(sampled_ns) OVER own)) AS INTEGER) AS total_ns
	FROM summed s JOIN thread t ON t.id = s.thread_id WINDOW own AS (PARTITION BY thread_id)
)
SELECT t.pid, t.tid, by_pid, by_name, by_cgroup, total_ns,
	iif(by_name IS NULL, 'throttled', 'preempted') AS reason, sampled_ns > 0 AS estimated, thread_id
FROM fitted f JOIN thread t ON t.id = f.thread_id WHERE total_ns > 0
UNION ALL
SELECT t.pid, t.tid, NULL, NULL, NULL, runnable_ns - coalesce(known_ns, 0), 'unknown',
	coalesce(estimated, 0), t.id
FROM thread t LEFT JOIN (
	SELECT thread_id, sum(total_ns) AS known_ns, max(sampled_ns > 0) AS estimated FROM fitted GROUP BY 1
) k ON k.thread_id = t.id
WHERE runnable_ns > coalesce(known_ns, 0) AND EXISTS (SELECT 1 FROM session WHERE key = 'trace_preemptors');

-- Each quota over the whole recording, with its last limit. Not public.
CREATE VIEW quota AS
SELECT cgroup, cpu_max, sum(throttled_ns) AS throttled_ns, sum(periods) AS periods,
	sum(throttled_periods) AS throttled_periods, max(end_ns) AS end_ns
FROM quota_time GROUP BY cgroup;
