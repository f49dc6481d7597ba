-- Microseconds. Megatron numbers its ranks by tensor, context, data and pipeline index, in that order.
WITH shape AS (
	SELECT parallelism ->> 'tensor_model_parallel_size' AS tp,
		coalesce(parallelism ->> 'context_parallel_size', 1) AS cp,
		parallelism ->> 'data_parallel_size' AS dp
	FROM rank_ascend WHERE parallelism IS NOT NULL LIMIT 1
)
SELECT step || '' AS step, 'rank' AS type, rank || '' AS "index", compute_ns / 1e3 AS computing,
	exposed_ns / 1e3 AS communication_not_overlapped, overlapped_ns / 1e3 AS overlapped,
	communication_ns / 1e3 AS communication, free_ns / 1e3 AS free, (span_ns - bubble_ns) / 1e3 AS stage,
	bubble_ns / 1e3 AS bubble,
	(exposed_ns - bubble_ns) / 1e3 AS communication_not_overlapped_and_exclude_receive,
	preparing_ns / 1e3 AS preparing, coalesce(rank / (tp * cp) % dp, 0) AS dp_index,
	coalesce(rank / (tp * cp * dp), 0) AS pp_index, coalesce(rank % tp, 0) AS tp_index
FROM rank_device_step s LEFT JOIN shape ORDER BY rank, s.step;
