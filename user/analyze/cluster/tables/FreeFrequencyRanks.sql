SELECT rank AS rankId, '[' || frequencies || ']' AS aicoreFrequency FROM gathered
WHERE verdict = 'slowed while idle' ORDER BY rank;
