-- title: Slow or synchronous IO
-- group: schedule
-- needs: extent sites
-- advice: Keep the disk off the working threads: sync once for a batch rather than for each record,
--   avoid O_SYNC, read ahead (posix_fadvise), or hand the IO to a thread of its own or to io_uring.
-- param: min_pct = 15  Time waited for files, as a share of the run
-- param: min_ms = 20  The same, in milliseconds
-- Waiting for a pipe, a socket or a terminal is waiting for another program, and is left out.
CREATE TEMP TABLE file_wait AS
SELECT syscall, object, stack_id,
	sum(iif(listed, woken_ns - start_ns, coalesce(wait_weight_ns, 0))) AS total_ns
FROM off_cpu WHERE kind = 'io' AND (syscall GLOB '*sync*' OR object NOT GLOB '*:*' AND
	object NOT GLOB '/dev/pts*' AND object NOT GLOB '/dev/tty*' AND NOT EXISTS (
		SELECT 1 FROM stack s JOIN frame f ON f.id = s.leaf_id
		WHERE s.id = stack_id AND (f.function GLOB '*pipe*' OR f.function GLOB '*tty*')))
GROUP BY 1, 2, 3;

SELECT sum(total_ns) AS cost_ns,
	format('Threads waited about %s for files%s.', duration_text(sum(total_ns)),
		iif(2 * sum(total_ns * (syscall GLOB '*sync*')) > sum(total_ns),
			', mostly to sync them to the disk', '')) AS summary
FROM file_wait, extent
HAVING cost_ns >= max(:min_pct / 100.0 * (elapsed_ns - min(active_ns - running_ns, 0.75 * elapsed_ns)),
	:min_ms * 1e6);

SELECT format('About %s in %s%s', duration_text(sum(total_ns)), coalesce(syscall, 'IO'),
		coalesce(' on ' || object, '')) AS evidence,
	sum(total_ns) AS cost_ns, stack_id, max(total_ns)
FROM file_wait LEFT JOIN site USING (stack_id) GROUP BY syscall, object, function
ORDER BY cost_ns DESC LIMIT 3;
