-- The tables stay as they are. A test command is now known by its label alone, which history/scrub.cpp has
-- put in its place before this runs. `incident_findings.closure` and `events.kind` may now be 'dropped' too.
SELECT 1;
