//go:build !linux

package main

import "log"

func evict(string) {
	log.Print("the page cache can be emptied only on Linux, so this cold run is warm")
}
