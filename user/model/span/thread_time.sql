-- An interval stays one row, however many spans it meets.
CREATE TEMP TABLE kept_interval AS
SELECT i.thread_id, i.start_ns, i.end_ns, k.share,
	1.0 * kept_ns(i.start_ns, i.end_ns) / (i.running_ns + i.runnable_ns + i.waiting_ns) AS time_share
FROM kept_time k CROSS JOIN main.thread_time i ON i.rowid = k.id;

CREATE INDEX temp.kept_interval_by_thread ON kept_interval (thread_id, start_ns);

INSERT INTO temp.thread_time (thread_id, start_ns, end_ns, running_ns, runnable_ns, waiting_ns,
	switches, preemptions, migrations, minor_faults, major_faults)
SELECT thread_id, kept_from(start_ns), kept_until(end_ns), k.running_ns, k.runnable_ns, k.waiting_ns,
	round(switches * share), round(preemptions * share), round(migrations * share),
	round(minor_faults * share), round(major_faults * share)
FROM kept_time k CROSS JOIN main.thread_time i ON i.rowid = k.id;

-- The stretches off the CPU from the first span to the last, found by index.
CREATE TEMP VIEW near_off_cpu AS
SELECT o.* FROM kept_thread t CROSS JOIN main.off_cpu o ON o.thread_id = t.id
	AND o.start_ns < kept_until(1 << 62) AND o.start_ns >= coalesce((SELECT max(start_ns)
		FROM main.off_cpu WHERE thread_id = t.id AND start_ns <= kept_from(0)), 0);
