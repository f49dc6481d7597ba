-- What to call a stack in one cell.
--   function: the real function that it is in, kernel and inlined frames aside
--   place:    the line of the program's own code that it came from
CREATE TEMP VIEW stack_place AS
SELECT s.id AS stack_id, f.function, f.module, l.kernel AS in_kernel, c.function AS caller,
	short_name(c.function) || c.line_text || coalesce(' < ' || short_name(c.parent), '') AS place
FROM stack s
LEFT JOIN frame l ON l.id = s.leaf_id
LEFT JOIN frame u ON u.id = coalesce(s.user_leaf_id, s.leaf_id)
LEFT JOIN frame f ON f.id = CASE WHEN NOT u.inlined THEN u.id ELSE coalesce((
	SELECT r.id FROM json_each(s.frames) j CROSS JOIN frame r ON r.id = j.value
	WHERE r.kernel = u.kernel AND NOT r.inlined LIMIT 1), u.id) END
LEFT JOIN stack_origin c ON c.stack_id = s.id;
