// Package decl reads a game's declarations: its variables, their types and
// defaults, and the steps that bring older saves up to date.
//
//	{
//	  "game": "lantern",
//	  "version": 2,
//	  "variables": [
//	    {"name": "hero", "type": "string", "default": "Wren"},
//	    {"name": "tags", "type": "list<string>"}
//	  ],
//	  "migrations": [
//	    {"version": 2, "rename": {"player_name": "hero"}}
//	  ]
//	}
//
// The file's usual place is .ripple/cvars.json. A compiled game embeds it and
// calls [Parse]. docs/declarations.md lists every key.
package decl
