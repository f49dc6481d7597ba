-- The lines that open the result.
SELECT format('%s on %s. ', plural(count(*), 'rank'),
		iif(count(host), plural(count(DISTINCT host), 'host'), 'unnamed hosts'))
	|| CASE
	WHEN min(clock = 'reference') THEN 'They share one clock.'
	WHEN max(clock = 'unknown') THEN format('Nothing bounds the clock error of %s: durations'
		|| ' are right, but the timeline may be offset.', plural(sum(clock = 'unknown'), 'rank'))
	ELSE format('Their clocks agree to within %s, going by %s.', duration_text(max(clock_error_ns)),
		(
		SELECT CASE clock WHEN 'steps' THEN 'the ends of their steps'
			WHEN 'mpi' THEN 'their meetings in MPI_Init and MPI_Finalize' ELSE 'NTP' END
		FROM ranks ORDER BY clock_error_ns DESC))
	END
FROM ranks;
