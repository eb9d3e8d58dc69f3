// Package snapshot holds a game's variables at one moment, and their portable
// bytes.
//
// A store makes and resumes a [Snapshot], the migrator turns one into another,
// and a save file keeps them. [Snapshot.MarshalBinary] gives the same state as
// checksummed msgpack, for a browser, cloud storage or a server's database.
// docs/format.md describes those bytes.
package snapshot
