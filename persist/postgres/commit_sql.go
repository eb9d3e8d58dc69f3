package postgres

// commitWrites is a whole commit as one statement. PostgreSQL has all its data before
// it takes a lock, and commits without hearing from the client again, so a game
// server that vanishes leaves no row locked.
//
// The verdict is reached first, and each write depends on it. It is "stored" if every
// slot has the expected stamp and its row could be locked. It never waits for a row:
// that would keep a connection from other players, so the caller tries again instead.
// The lock_timeout does the same for an insert that meets another.
//
// An erased slot leaves no row, so a later slot of its name could repeat its stamps and
// revision numbers. To prevent that, the highest stamp ever erased is kept as an empty
// revision of the empty name, which no slot has, and a new slot is numbered above it.
//
// The settings last until the transaction ends. Of the values of synchronous_commit,
// only "off" can lose an acknowledged commit in a crash, so any other is left alone.
const commitWrites = `WITH settings AS MATERIALIZED (
	SELECT set_config('lock_timeout', '50ms', true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
), writes AS MATERIALIZED (
	SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::bigint[], $4::bigint[], $5::integer[], $6::bigint[], $7::bytea[])
		w(slot, expect, stamp, newest, version, fingerprint, record) -- The record is null to erase the slot.
), highest_erased AS MATERIALIZED (
	SELECT coalesce(max(number), 0) AS stamp FROM carryover_revisions WHERE slot = ''
), result AS MATERIALIZED (
	SELECT CASE
		WHEN EXISTS (SELECT FROM writes w WHERE expect <> coalesce((SELECT stamp FROM carryover_slots s WHERE s.slot = w.slot), 0))
			THEN 'conflict'
		WHEN 0 = ANY($2) AND (SELECT stamp FROM highest_erased) > $14::bigint
			THEN 'renumber'
		WHEN EXISTS (SELECT FROM writes w WHERE expect <> 0 AND expect IS DISTINCT FROM
				(SELECT stamp FROM carryover_slots s WHERE s.slot = w.slot FOR UPDATE SKIP LOCKED))
			THEN 'locked'
		ELSE 'stored' END AS verdict
	FROM settings
), created AS (
	INSERT INTO carryover_slots (slot, stamp, newest, version, fingerprint, record)
	SELECT slot, stamp, newest, version, fingerprint, record FROM writes
	WHERE expect = 0 AND record IS NOT NULL AND (SELECT verdict FROM result) = 'stored'
), claimable AS (
	INSERT INTO carryover_claims (slot)
	SELECT slot FROM writes WHERE expect = 0 AND record IS NOT NULL AND (SELECT verdict FROM result) = 'stored'
	ON CONFLICT DO NOTHING
), updated AS (
	UPDATE carryover_slots s SET (stamp, newest, version, fingerprint, record) = (w.stamp, w.newest, w.version, w.fingerprint, w.record)
	FROM writes w WHERE s.slot = ANY($1) AND s.slot = w.slot AND w.record IS NOT NULL AND (SELECT verdict FROM result) = 'stored'
), dropped AS (
	DELETE FROM carryover_revisions r USING unnest($8::bytea[], $9::bigint[]) d(slot, number)
	WHERE r.slot = ANY($8) AND r.slot = d.slot AND r.number = d.number AND (SELECT verdict FROM result) = 'stored'
), added AS (
	INSERT INTO carryover_revisions (slot, number, header_size, data)
	SELECT * FROM unnest($10::bytea[], $11::bigint[], $12::integer[], $13::bytea[]) WHERE (SELECT verdict FROM result) = 'stored'
)`

// eraseSlots follows commitWrites in a commit that erases. A claim that a migration
// holds makes the commit try again.
const eraseSlots = `, erased AS (
	DELETE FROM carryover_slots
	WHERE slot = ANY(ARRAY(SELECT slot FROM writes WHERE record IS NULL)) AND (SELECT verdict FROM result) = 'stored'
	RETURNING slot, stamp
), unclaimable AS (
	DELETE FROM carryover_claims WHERE slot = ANY(ARRAY(SELECT slot FROM erased))
), raised AS (
	INSERT INTO carryover_revisions (slot, number, header_size, data)
	SELECT '', max(stamp), 0, '' FROM erased HAVING max(stamp) > (SELECT stamp FROM highest_erased)
	ON CONFLICT DO NOTHING RETURNING number
), outdone AS (
	DELETE FROM carryover_revisions WHERE slot = '' AND number < (SELECT number FROM raised)
)`

// changePieces follows commitWrites in a commit that adds or drops pieces.
const changePieces = `, emptied AS (
	DELETE FROM carryover_pieces p
	WHERE slot = ANY($15::bytea[]) AND (SELECT verdict FROM result) = 'stored'
		AND NOT EXISTS (SELECT FROM unnest($18::bytea[], $19::bytea[]) a(slot, id) WHERE a.slot = p.slot AND a.id = p.id)
), dropped_pieces AS (
	DELETE FROM carryover_pieces p USING unnest($16::bytea[], $17::bytea[]) d(slot, id)
	WHERE p.slot = d.slot AND p.id = d.id AND (SELECT verdict FROM result) = 'stored'
), added_pieces AS (
	INSERT INTO carryover_pieces (slot, id, data)
	SELECT * FROM unnest($18::bytea[], $19::bytea[], $20::bytea[]) a(slot, id, data)
	WHERE (SELECT verdict FROM result) = 'stored'
	ON CONFLICT (slot, id) DO UPDATE SET data = excluded.data
)`

// selectVerdict ends a commit.
const selectVerdict = `
SELECT verdict, CASE verdict WHEN 'renumber' THEN (SELECT stamp FROM highest_erased) ELSE 0 END FROM result`
