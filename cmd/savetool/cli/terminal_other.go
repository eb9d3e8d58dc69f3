//go:build !windows

package cli

func enableEscapes(int) (restore func(), ok bool) { return func() {}, true }
