-- Waits for files. One for a pipe, a socket or a terminal is for another program, and is left out.
CREATE TEMP TABLE file_wait AS
SELECT syscall, object, stack_id,
	sum(iif(listed, woken_ns - start_ns, coalesce(wait_weight_ns, 0))) AS total_ns
FROM off_cpu WHERE kind = 'io' AND (syscall GLOB '*sync*' OR object NOT GLOB '*:*' AND
	object NOT GLOB '/dev/pts*' AND object NOT GLOB '/dev/tty*' AND NOT EXISTS (
		SELECT 1 FROM stack_trait t WHERE t.stack_id = off_cpu.stack_id AND trait = 'stream'))
GROUP BY 1, 2, 3;
