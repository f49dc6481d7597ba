-- needs: run
-- Why each thread queued for a CPU. It is empty if the recording has no preemptors.
CREATE TEMP TABLE queued AS
SELECT thread_id, pid, reason, by_pid, by_name, by_cgroup, total_ns, estimated FROM preemptors;

-- Without BPF, or on a kernel that keeps no clock of throttling, cpu.stat stands for the threads' time.
CREATE TEMP TABLE unmeasured_throttling AS
SELECT min(value + 0, active_ns - running_ns) AS total_ns FROM session, run
WHERE key = 'cgroup_throttled_ns' AND NOT EXISTS (SELECT 1 FROM main.preemption WHERE by_name IS NULL);
