module github.com/carryover-go/carryover/bench

go 1.26.0

require (
	github.com/carryover-go/carryover v0.0.0
	github.com/mattn/go-sqlite3 v1.14.53
	github.com/vmihailenco/msgpack/v5 v5.4.1
	golang.org/x/sys v0.51.0
)

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/tailscale/hujson v0.0.0-20260727124030-b80ff77dac4f // indirect
	github.com/vmihailenco/tagparser/v2 v2.0.0 // indirect
	go.etcd.io/bbolt v1.5.1 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/carryover-go/carryover => ../
