-- Running with no stack is time that a hypervisor took from the whole machine.
SELECT thread_id, start_ns, end_ns,
	format('%s  %s: %s was %s', time_of_day, duration_text(length_ns), label, doing) || coalesce(', while ' || cause, '')
FROM stall_row JOIN thread_label USING (thread_id)
WHERE state != 'running' OR stack_id IS NOT NULL ORDER BY start_ns;
