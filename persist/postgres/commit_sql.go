package postgres

// A whole commit is one statement. PostgreSQL has all its data before it takes a lock,
// and commits without hearing from the client again, so a game server that vanishes
// leaves no row locked.
//
// The statement first reaches a verdict, on which each of its writes depends. That is
// "stored" if every slot has the expected stamp and its row could be locked. It never
// waits for a row, which would keep a connection from other players; the caller tries
// again instead.

// commitUpdates is the usual commit, to slots that exist. PostgreSQL spends time on
// every part of a statement, so this one leaves out those that it does not need.
const commitUpdates = beginCommit + changeSlots + selectVerdict

// commitAny returns a commit that can also create slots, with any further parts.
func commitAny(parts string) string {
	return beginCommit + checkNewSlots + changeSlots + createSlots + parts + selectVerdict
}

// beginCommit has settings that last until the transaction ends. The lock_timeout is
// for an insert that meets another. Of the values of synchronous_commit, only "off" can
// lose an acknowledged commit in a crash, so any other is left alone.
//
// A write whose record is null erases its slot.
const beginCommit = `WITH settings AS MATERIALIZED (
	SELECT set_config('lock_timeout', '50ms', true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
), writes AS MATERIALIZED (
	SELECT unnest($1::bytea[]) slot, unnest($2::bigint[]) expect, unnest($3::bigint[]) stamp, unnest($4::bigint[]) newest,
		unnest($5::integer[]) AS version, unnest($6::bigint[]) fingerprint, unnest($7::bytea[]) record
), result AS MATERIALIZED (
	SELECT CASE`

// An erased slot leaves no row, so a later slot of its name could repeat its stamps and
// revision numbers. To prevent that, the highest stamp ever erased is kept as an empty
// revision of the empty name, which no slot has, and a new slot is numbered above it.
const selectHighestErased = `SELECT coalesce(max(number), 0) FROM carryover_revisions WHERE slot = ''`

const checkNewSlots = `
		WHEN EXISTS (SELECT FROM writes w WHERE expect = 0 AND (SELECT stamp FROM carryover_slots s WHERE s.slot = w.slot) IS NOT NULL)
			THEN 'conflict'
		WHEN 0 = ANY($2) AND (` + selectHighestErased + `) > $14::bigint
			THEN 'renumber'`

const changeSlots = `
		WHEN NOT EXISTS (SELECT FROM writes w WHERE expect <> 0 AND
				(SELECT stamp FROM carryover_slots s WHERE s.slot = w.slot AND s.stamp = w.expect FOR NO KEY UPDATE SKIP LOCKED) IS NULL)
			THEN 'stored'
		WHEN EXISTS (SELECT FROM writes w WHERE expect <> coalesce((SELECT stamp FROM carryover_slots s WHERE s.slot = w.slot), 0))
			THEN 'conflict'
		ELSE 'locked' END AS verdict
	FROM settings
), updated AS (
	UPDATE carryover_slots s SET (stamp, newest, version, fingerprint, record) = (w.stamp, w.newest, w.version, w.fingerprint, w.record)
	FROM writes w WHERE s.slot = ANY($1) AND s.slot = w.slot AND w.record IS NOT NULL AND (SELECT verdict FROM result) = 'stored'
), dropped AS (
	DELETE FROM carryover_revisions r USING (SELECT unnest($8::bytea[]) slot, unnest($9::bigint[]) number) d
	WHERE r.slot = ANY($8) AND r.slot = d.slot AND r.number = d.number AND (SELECT verdict FROM result) = 'stored'
), added AS (
	INSERT INTO carryover_revisions (slot, number, header_size, data)
	SELECT unnest($10::bytea[]), unnest($11::bigint[]), unnest($12::integer[]), unnest($13::bytea[]) FROM result WHERE verdict = 'stored'
)`

const createSlots = `, created AS (
	INSERT INTO carryover_slots (slot, stamp, newest, version, fingerprint, record)
	SELECT slot, stamp, newest, version, fingerprint, record FROM writes
	WHERE expect = 0 AND record IS NOT NULL AND (SELECT verdict FROM result) = 'stored'
	RETURNING slot
), claimable AS (
	INSERT INTO carryover_claims (slot) SELECT slot FROM created ON CONFLICT DO NOTHING
)`

// eraseSlots is the part of a commit that erases. A claim that a migration holds
// makes the commit try again.
const eraseSlots = `, erased AS (
	DELETE FROM carryover_slots
	WHERE slot = ANY(ARRAY(SELECT slot FROM writes WHERE record IS NULL)) AND (SELECT verdict FROM result) = 'stored'
	RETURNING slot, stamp
), unclaimable AS (
	DELETE FROM carryover_claims WHERE slot = ANY(ARRAY(SELECT slot FROM erased))
), raised AS (
	INSERT INTO carryover_revisions (slot, number, header_size, data)
	SELECT '', max(stamp), 0, '' FROM erased HAVING max(stamp) > (` + selectHighestErased + `)
	ON CONFLICT DO NOTHING RETURNING number
), outdone AS (
	DELETE FROM carryover_revisions WHERE slot = '' AND number < (SELECT number FROM raised)
)`

// changePieces is the part of a commit that adds or drops pieces.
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

const selectVerdict = `
SELECT verdict FROM result`
