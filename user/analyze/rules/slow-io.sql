-- title: Slow or synchronous IO
-- group: schedule
-- needs: run file_waits
-- advice: Keep the disk off the working threads: sync once for a batch rather than for each record,
--   avoid O_SYNC, read ahead (posix_fadvise), or hand the IO to a thread of its own or to io_uring.
-- param: min_pct = 15  Time waited for files, as a share of the run
-- param: min_ms = 20  The same, in milliseconds
SELECT sum(total_ns) AS cost_ns,
	format('Threads waited about %s for files%s.', duration_text(sum(total_ns)),
		iif(2 * sum(total_ns * (syscall GLOB '*sync*')) > sum(total_ns),
			', mostly to sync them to the disk', '')) AS summary
FROM file_wait, run
HAVING cost_ns >= max(:min_pct / 100.0 * (elapsed_ns - min(active_ns - running_ns, 0.75 * elapsed_ns)),
	:min_ms * 1e6);

SELECT format('About %s in %s%s', duration_text(sum(total_ns)), coalesce(syscall, 'IO'),
		coalesce(' on ' || object, '')) AS evidence,
	sum(total_ns) AS cost_ns, stack_id, max(total_ns)
FROM file_wait LEFT JOIN site USING (stack_id) GROUP BY syscall, object, function
ORDER BY cost_ns DESC LIMIT 3;
