-- The comparison in a sentence or two.
WITH described AS (
	SELECT format('%s took %s %s%s', short_name(name), duration_text(abs(change_ns)),
			iif(change_ns > 0, 'more', 'less'),
			iif(change_pct IS NULL, '', format(' (%+.1f%%)', change_pct))) AS text,
		significant, regression, section = 'overall' AS is_overall, abs(change_ns) AS size_ns
	FROM judged WHERE section != 'overall' OR name IN ('elapsed', 'running')
)
SELECT coalesce(
	(SELECT format('Regression above %g%%: %s.', fail_above_pct, text)
		FROM described, setting WHERE regression ORDER BY is_overall, size_ns DESC),
	(SELECT format('The largest change: %s.', text)
		FROM described WHERE significant ORDER BY is_overall, size_ns DESC),
	'No change beyond the noise.');
