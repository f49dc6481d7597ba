-- group: profiling
-- needs: trace_ranges
-- Classes that mean the same on any device, so that a GPU compares with an NPU. An Ascend kernel's
-- name ends in its type, which serves where the profile does not state that.
WITH kernel AS (
	SELECT lower(coalesce(nullif(type, 'N/A'), name)) AS word, core, sum(duration_ns) AS total_ns,
		count(*) AS count
	FROM trace_range LEFT JOIN ascend_task USING (link) WHERE role = 'kernel' GROUP BY 1, 2
)
SELECT 'overall' AS section, 'kernels: ' || CASE
	WHEN word GLOB '*attention*' OR word GLOB '*flash*' OR word GLOB '*fmha*' THEN 'attention'
	WHEN word GLOB '*transdata*' OR word GLOB '*transpose*' OR word GLOB '*nchwtonhwc*'
		OR word GLOB '*nhwctonchw*' THEN 'layout'
	WHEN replace(word, 'convert', '') GLOB '*conv*' OR word GLOB '*[dw]grad*' OR word GLOB '*fprop*'
		OR word GLOB '*winograd*' OR word GLOB '*scudnn*' THEN 'convolution'
	WHEN word GLOB '*matmul*' OR word GLOB '*gem[mv]*' OR word GLOB '*cutlass*' OR word GLOB 'nvjet*'
		OR word GLOB 'cijk_*' THEN 'matrix multiplication'
	ELSE 'vector and other' END AS name,
	sum(total_ns) AS total_ns, sum(count) AS count
FROM kernel GROUP BY 2 ORDER BY 2;
