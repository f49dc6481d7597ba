-- Recorded stretches off the CPU are cut exactly, and the rest of an interval is apportioned. An
-- interval stays one row, however many spans it meets.
CREATE TEMP TABLE kept_interval AS
WITH piece AS (
	SELECT i.rowid AS id, max(o.start_ns, i.start_ns) AS start_ns,
		min(max(o.woken_ns, i.start_ns), i.end_ns) AS woken_ns,
		min(o.end_ns, i.end_ns) AS end_ns
	FROM main.thread_time i CROSS JOIN main.off_cpu o ON o.thread_id = i.thread_id
		AND o.start_ns < i.end_ns AND o.start_ns >= coalesce((SELECT max(start_ns)
			FROM main.off_cpu WHERE thread_id = i.thread_id AND start_ns <= i.start_ns), i.start_ns)
	WHERE i.thread_id IN kept_thread AND kept_ns(i.start_ns, i.end_ns) AND o.end_ns > i.start_ns
), listed AS (
	SELECT id, sum(woken_ns - start_ns) AS waiting_ns, sum(end_ns - woken_ns) AS runnable_ns,
		sum(kept_ns(start_ns, woken_ns)) AS kept_waiting_ns,
		sum(kept_ns(woken_ns, end_ns)) AS kept_runnable_ns
	FROM piece GROUP BY id
), parts AS (
	SELECT i.*, kept_ns(i.start_ns, i.end_ns) AS kept,
		i.running_ns + i.runnable_ns + i.waiting_ns AS length_ns,
		coalesce(l.waiting_ns, 0) AS listed_waiting, coalesce(l.runnable_ns, 0) AS listed_runnable,
		coalesce(l.kept_waiting_ns, 0) AS kept_waiting,
		coalesce(l.kept_runnable_ns, 0) AS kept_runnable
	FROM main.thread_time i LEFT JOIN listed l ON l.id = i.rowid
	WHERE i.thread_id IN kept_thread AND kept_ns(i.start_ns, i.end_ns)
)
SELECT *, 1.0 * kept / length_ns AS time_share,
	-- The share of what is not listed, which is when the thread can have done anything.
	min(1, max(0, coalesce(1.0 * (kept - kept_waiting - kept_runnable)
		/ (length_ns - listed_waiting - listed_runnable), 0))) AS share
FROM parts;

CREATE INDEX temp.kept_interval_by_thread ON kept_interval (thread_id, start_ns);

INSERT INTO temp.thread_time (thread_id, start_ns, end_ns, running_ns, runnable_ns, waiting_ns,
	switches, preemptions, migrations, minor_faults, major_faults)
SELECT thread_id, kept_from(start_ns), kept_until(end_ns), kept - waiting - min(runnable, kept - waiting),
	min(runnable, kept - waiting), waiting, round(switches * share), round(preemptions * share),
	round(migrations * share), round(minor_faults * share), round(major_faults * share)
FROM (
	SELECT *,
		max(0, min(kept, kept_waiting + CAST((waiting_ns - listed_waiting) * share AS INTEGER)))
			AS waiting,
		max(0, kept_runnable + CAST((runnable_ns - listed_runnable) * share AS INTEGER))
			AS runnable
	FROM kept_interval
);

-- The stretches off the CPU from the first span to the last, found by index.
CREATE TEMP VIEW near_off_cpu AS
SELECT o.* FROM kept_thread t CROSS JOIN main.off_cpu o ON o.thread_id = t.id
	AND o.start_ns < kept_until(1 << 62) AND o.start_ns >= coalesce((SELECT max(start_ns)
		FROM main.off_cpu WHERE thread_id = t.id AND start_ns <= kept_from(0)), 0);
