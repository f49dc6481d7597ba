-- A row of `stall`. ?7 to ?9 are the frames that name its place, innermost first.
INSERT INTO stall
SELECT ?1, ?2, ?3, ?4, ?5, ?6, (SELECT short_name FROM frame WHERE id = ?7) ||
	coalesce(' < ' || (SELECT short_name FROM frame WHERE id = ?8), '') ||
	coalesce(' < ' || (SELECT short_name FROM frame WHERE id = ?9), '');
