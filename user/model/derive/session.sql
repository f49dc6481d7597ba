-- raw/ holds every value as text.
UPDATE session SET value = CAST(value AS INTEGER)
WHERE typeof(value) = 'text' AND CAST(CAST(value AS INTEGER) AS TEXT) = value
	AND key NOT IN ('command', 'hostname', 'capture_range');
