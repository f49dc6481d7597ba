-- The steps of a loop: PyTorch's, or ranges called "step" or "iteration". One whose name does not
-- end in its number is counted from 1 in its thread.
CREATE TEMP TABLE step AS
WITH named AS (
	SELECT thread_id, name, start_ns, end_ns, rtrim(name, '0123456789') AS stem FROM mark
	WHERE substr(name, 1, 1) IN ('s', 'S', 'i', 'I', 'P') AND kind = 'range'
		AND end_ns IS NOT NULL AND category IS NOT 'gpu_user_annotation'
		AND lower(rtrim(name, '0123456789 #_-:')) IN ('profilerstep', 'step', 'iteration')
)
SELECT thread_id, start_ns, end_ns,
	iif(stem = name, row_number() OVER (PARTITION BY thread_id, name ORDER BY start_ns),
		CAST(substr(name, length(stem) + 1) AS INTEGER)) AS number
FROM named;
