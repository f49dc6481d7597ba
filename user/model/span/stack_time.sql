-- A recording's rows are derived again, from what is left of its waits and samples.
INSERT INTO temp.stack_time (thread_id, time_ns, end_ns, state, stack_id, total_ns, estimated)
SELECT thread_id, kept_from(time_ns), kept_until(end_ns), state, stack_id,
	round(1.0 * total_ns * kept_ns(time_ns, end_ns) / (end_ns - time_ns)),
	estimated OR (total_ns < end_ns - time_ns AND kept_ns(time_ns, end_ns) < end_ns - time_ns)
FROM main.stack_time
WHERE EXISTS (SELECT 1 FROM main.session WHERE key = 'importer')
	AND thread_id IN kept_thread AND kept_ns(time_ns, end_ns);
