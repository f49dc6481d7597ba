-- needs: wait_places run state_phrases
-- A sentence to stand beside "nothing was found", so that this does not pass for "nothing waited".
CREATE TEMP VIEW largest_wait AS
WITH ranked AS (
	SELECT *, duration_text(wait_ns) || ' ' || coalesce(phrase, 'waiting') || coalesce(' in ' || place, '') AS what
	FROM wait_place LEFT JOIN state_phrase ON state = kind
)
SELECT coalesce(
	(SELECT 'The largest blocking is ' || what || '. See --view causes.' FROM ranked
		WHERE NOT is_idle AND kind NOT IN ('join', 'child') ORDER BY wait_ns DESC),
	(SELECT 'No thread was blocked in the middle of its work. The longest wait is ' || what || '.'
		FROM ranked ORDER BY wait_ns DESC),
	iif(waiting_ns IS NULL, 'This input does not say when threads waited.', 'No thread waited.')) AS text,
	NOT EXISTS (SELECT 1 FROM session WHERE key = 'backend_lacks') AS is_measured
FROM run;
