-- Why there is nothing to show; no row if there is something.
SELECT CASE
	WHEN EXISTS (SELECT 1 FROM session WHERE key = 'importer')
	THEN 'The imported file holds no events.'
	WHEN EXISTS (SELECT 1 FROM losses)
	THEN 'No thread was recorded: whatever ran is in the part that is missing, as told above.'
	ELSE 'No thread was recorded, as the target did not run while recording was on. It may have ' ||
		'ended before --delay was over, never opened the range of --capture-range, or had no ' ||
		'process that matched.'
END
WHERE NOT EXISTS (SELECT 1 FROM thread) AND NOT EXISTS (SELECT 1 FROM counter)
	AND NOT EXISTS (SELECT 1 FROM mark)
