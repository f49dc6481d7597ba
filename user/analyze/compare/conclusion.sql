-- The comparison in a sentence or two. It names a function or range rather than the whole.
WITH described AS (
	SELECT *, format('%s took %s %s%s',
			iif(section != 'overall', short_name(name),
				iif(name = 'running', 'running on the CPUs', 'the run')),
			duration_text(abs(change_ns)), iif(change_ns > 0, 'more', 'less'),
			iif(change_pct IS NULL, '', format(' (%+.1f%%)', change_pct))) AS text,
		iif(section = 'overall', name = 'running', 2 + abs(change_ns)) AS priority
	FROM judged WHERE section != 'overall' OR name IN ('elapsed', 'running')
)
SELECT coalesce(
	(SELECT format('Regression above %g%%: %s.', fail_above_pct, text)
		FROM described, setting WHERE regression ORDER BY priority DESC),
	(SELECT format('The largest change: %s.', text)
		FROM described WHERE significant ORDER BY priority DESC),
	'No change beyond the noise.' || coalesce((
		SELECT format(' %s, but up to %s may be noise; to resolve less, run for longer, or lower'
			|| ' --timer-interval or --noise.', text, duration_text(noise_ns))
		FROM described, whole WHERE section = 'functions' AND change_pct >= 10
			AND change_ns >= base_running_ns / 25 ORDER BY priority DESC), ''));
