CREATE TEMP TABLE file_wait AS
SELECT syscall, object, stack_id,
	sum(iif(listed, woken_ns - start_ns, coalesce(wait_weight_ns, 0))) AS total_ns
FROM file_stretch GROUP BY 1, 2, 3;
